include: pediabench_tof.yaml
task: pediabench_tof_ll
output_type: multiple_choice
generation_kwargs: null
metadata:
  version: 2.0
