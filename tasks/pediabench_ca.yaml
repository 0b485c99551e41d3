include: _template.yaml
task: pediabench_ca
dataset_name: ca
metric_list:
  - {metric: judge_score, aggregation: mean, higher_is_better: true}
  - {metric: answered, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
