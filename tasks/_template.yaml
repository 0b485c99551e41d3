# Shared by every task. The prompt_style metadata chooses among pediabench_lm/dataset/prompts.
class: !function pediabench_lm.harness.task.PediaBenchTask
test_split: test
output_type: generate_until
# There is no max_gen_toks: a chat reply gets the room that it needs, and one that you set is obeyed.
# Without a chat template, these stop strings and a small fixed limit end a reply.
generation_kwargs:
  until: ["\n\n题目：", "\n\n你是一名儿科医生"]
  do_sample: false
  temperature: 0.0
