include: _template.yaml
task: pediabench_tof
dataset_name: tof
metric_list:
  - {metric: accuracy, aggregation: mean, higher_is_better: true}
  - {metric: answered, aggregation: mean, higher_is_better: true}
  - metric: weighted_score
    aggregation: !function pediabench_lm.harness.metrics.weighted_score
    higher_is_better: true
  - metric: estimated_weighted_score
    aggregation: !function pediabench_lm.harness.metrics.estimated_weighted_score
    higher_is_better: true
metadata:
  version: 2.0
