include: pediabench_mc.yaml
task: pediabench_mc_ll
output_type: multiple_choice
generation_kwargs: null
metadata:
  version: 2.0
