# The names of the conditions in core/conditions.py, and how their differences are told.
condition_model: {en: models, zh: 模型}
condition_revision: {en: versions of the model, zh: 模型版本}
condition_served_as: {en: models behind the server, zh: 服务器实际使用的模型}
condition_checkpoint: {en: models' weights, zh: 模型权重}
condition_backend: {en: backends, zh: 后端}
condition_server: {en: servers, zh: 服务器}
condition_port: {en: ports of the server, zh: 服务器端口}
condition_model_settings: {en: model settings, zh: 模型设置}
condition_hidden_arguments: {en: other model settings, zh: 其他模型设置}
condition_edition: {en: data versions, zh: 数据版本}
condition_data: {en: data, zh: 数据}
condition_tasks: {en: tasks, zh: 任务}
condition_limit: {en: question limits, zh: 题数上限}
condition_sample: {en: sample sizes, zh: 样本量}
condition_fair_sample: {en: fair sampling, zh: 是否按比例抽样}
condition_shard: {en: shards, zh: 分片}
condition_shard_count: {en: numbers of shards, zh: 分片总数}
condition_seed: {en: seeds, zh: 随机种子}
condition_questions: {en: questions, zh: 题目}
condition_task: {en: task, zh: 任务}
condition_prompt: {en: prompts, zh: 提示词}
condition_answer_place: {en: places of the answer, zh: 答案的位置}
condition_examples: {en: few-shot examples, zh: 示例数}
condition_example_seed: {en: few-shot seed, zh: 示例的随机种子}
condition_system_instruction: {en: system instruction, zh: 系统指令}
condition_chat_template: {en: chat template, zh: 对话模板}
condition_date: {en: dates in the chat template, zh: 对话模板中的日期}
condition_system_in_user_turn: {en: places of the system instruction, zh: 系统指令的位置}
condition_sampling: {en: sampling, zh: 采样设置}
condition_reasoning: {en: reasoning mode, zh: 推理模式}
condition_thinking: {en: thinking switch, zh: 思考开关}
condition_token_limit: {en: token limit, zh: 词元上限}
condition_generation: {en: generation settings, zh: 生成设置}
condition_hidden_generation: {en: other generation settings, zh: 其他生成设置}
condition_graded: {en: grading by a judge, zh: 是否已评分}
condition_judge: {en: judges, zh: 评分者}
condition_judge_served_as: {en: models behind the judge's server, zh: 评分服务器实际使用的模型}
condition_people: {en: graders, zh: 评分人员}
condition_default_table: {en: difficulty tables, zh: 难度表}
condition_column_meaning: {en: readings of 难度系数, zh: 难度系数的读法}
condition_weights: {en: weights, zh: 权重}
condition_software: {en: software, zh: 软件版本}

condition: {en: "{what}: {value}", zh: "{what}：{value}"}
for_types: {en: "{what} for {types:type}", zh: "{types:type}的{what}"}
stored_phrase: {en: "{text}", zh: "{text:phrase}"}
switched_on: {en: "on", zh: 开}
switched_off: {en: "off", zh: 关}
as_needed: {en: 'as needed, up to 32,768', zh: '按需增加，最多 32,768'}
by_the_function: {en: the function's own, zh: 由函数自行决定}
not_set: {en: none, zh: 无}
not_recorded: {en: not recorded, zh: 未记录}
different:
  en: "Different {what}: {first}, and {second}."
  zh: "{what}不同：{first} 与 {second}。"
unknown:
  en: "Unknown {what}: not recorded, so they may differ."
  zh: "{what}没有记录，因此可能不同。"
unknown_settings:
  en: "The values of {names} are not stored, since they might be keys, so they may differ."
  zh: "{names} 的取值可能是密钥，没有保存，因此可能不同。"

resumed_with_change:
  en: "The run was resumed. {difference}"
  zh: 本次评测中断后继续。{difference}
merged_with_difference:
  en: "The merged inputs are only assumed to be one run. {difference}"
  zh: 合并的输入只是被假定为同一次评测。{difference}
panel_asked_differently:
  en: "The difficulty panel's models may not have been asked alike. {difference}"
  zh: 难度表所用各模型的提问方式可能不同。{difference}
ranked_with_difference:
  en: "These entries are ranked together all the same. {difference}"
  zh: 以下差别不影响这些条目一同排名。{difference}
compare_data:
  en: "{difference} Those questions cannot be paired, and are left out."
  zh: "{difference}这些题目无法配对，未计入。"
compare_questions:
  en: "{difference} The differences cover the ones in common."
  zh: "{difference}差值只涵盖两者共有的题目。"
compare_weights:
  en: "{difference} The differences are unweighted; `difficulty` gives both runs one table."
  zh: "{difference}差值未加权；用 `difficulty` 可让两者使用同一难度表。"
