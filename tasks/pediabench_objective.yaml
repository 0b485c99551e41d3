# No aggregate: a group can only average its tasks, and the types have different shares.
group: pediabench_objective
task: [pediabench_tof, pediabench_mc, pediabench_pa]
metadata:
  version: 2.0
