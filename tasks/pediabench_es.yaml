include: _template.yaml
task: pediabench_es
dataset_name: es
metric_list:
  - {metric: judge_score, aggregation: mean, higher_is_better: true}
  - {metric: answered, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
