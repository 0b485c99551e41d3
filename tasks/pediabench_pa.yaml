include: _template.yaml
task: pediabench_pa
dataset_name: pa
metric_list:
  - {metric: pairing_score, aggregation: mean, higher_is_better: true}
  - {metric: strict_score, aggregation: mean, higher_is_better: true}
  - {metric: answered, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
