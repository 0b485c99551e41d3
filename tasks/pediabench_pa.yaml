include: _template.yaml
task: pediabench_pa
dataset_name: pa
generation_kwargs:
  until: ["\n\n题目：", "\n\n你是一名儿科医生"]
  max_gen_toks: 512
  do_sample: false
  temperature: 0.0
metric_list:
  - {metric: pairing_score, aggregation: mean, higher_is_better: true}
  - {metric: strict_score, aggregation: mean, higher_is_better: true}
  - {metric: answered, aggregation: mean, higher_is_better: true}
metadata:
  version: 1.0
