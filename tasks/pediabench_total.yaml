# Every type in one task, with the report's figures from 0 to 100. ES and CA need judge_model.
include: _template.yaml
task: pediabench_total
class: !function pediabench_lm.harness.total.TotalTask
# lm-eval needs an aggregation for each metric. The class replaces it with the report's scoring.
metric_list:
  - {metric: total, aggregation: mean, higher_is_better: true}
  - {metric: objective_total, aggregation: mean, higher_is_better: true}
  - {metric: tof, aggregation: mean, higher_is_better: true}
  - {metric: mc, aggregation: mean, higher_is_better: true}
  - {metric: pa, aggregation: mean, higher_is_better: true}
  - {metric: es, aggregation: mean, higher_is_better: true}
  - {metric: ca, aggregation: mean, higher_is_better: true}
  - {metric: DInS, aggregation: mean, higher_is_better: true}
  - {metric: DRpS, aggregation: mean, higher_is_better: true}
  - {metric: HCDA, aggregation: mean, higher_is_better: true}
  - {metric: ECC, aggregation: mean, higher_is_better: true}
  - {metric: DImS, aggregation: mean, higher_is_better: true}
  - {metric: EMD, aggregation: mean, higher_is_better: true}
  - {metric: DNS, aggregation: mean, higher_is_better: true}
  - {metric: DRnS, aggregation: mean, higher_is_better: true}
  - {metric: DAS, aggregation: mean, higher_is_better: true}
  - {metric: DCS, aggregation: mean, higher_is_better: true}
  - {metric: DBS, aggregation: mean, higher_is_better: true}
  - {metric: ND, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
