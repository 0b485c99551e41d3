# pediabench_mc, a row for each disease group. In a complete run the mean is its accuracy.
group: pediabench_mc_by_disease
group_alias: pediabench_mc_by_disease (mean of its rows; unweighted)
task:
  - pediabench_mc_dins
  - pediabench_mc_drps
  - pediabench_mc_hcda
  - pediabench_mc_ecc
  - pediabench_mc_dims
  - pediabench_mc_emd
  - pediabench_mc_dns
  - pediabench_mc_drns
  - pediabench_mc_das
  - pediabench_mc_dcs
  - pediabench_mc_dbs
  - pediabench_mc_nd
aggregate_metric_list:
  - {metric: accuracy, aggregation: mean, weight_by_size: true}
metadata:
  version: 2.0
