# No aggregate: a group can only average its tasks. pediabench_total gives the total.
group: pediabench
task: [pediabench_tof, pediabench_mc, pediabench_pa, pediabench_es, pediabench_ca]
metadata:
  version: 2.0
