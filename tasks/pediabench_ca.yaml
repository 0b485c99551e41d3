include: _template.yaml
task: pediabench_ca
dataset_name: ca
generation_kwargs:
  until: ["\n\n题目：", "\n\n你是一名儿科医生"]
  max_gen_toks: 1024
  do_sample: false
  temperature: 0.0
metric_list:
  - {metric: answered, aggregation: mean, higher_is_better: true}
metadata:
  version: 1.0
