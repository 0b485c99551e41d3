# Shared by every task. Prompts are in pediabench_lm/prompts, chosen by the prompt_style metadata.
class: !function pediabench_lm.harness.task.PediaBenchTask
test_split: test
fewshot_split: test
output_type: generate_until
