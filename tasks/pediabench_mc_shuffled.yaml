# MC with its options in a fixed other order. `pediabench report` leaves its replies out.
include: pediabench_mc.yaml
task: pediabench_mc_shuffled
dataset_kwargs: {shuffled: true}
metadata:
  version: 2.0
