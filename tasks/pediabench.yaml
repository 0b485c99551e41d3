# No aggregate: the total needs a judge's grades, so `pediabench report` computes it.
group: pediabench
task: [pediabench_tof, pediabench_mc, pediabench_pa, pediabench_es, pediabench_ca]
metadata:
  version: 2.0
