# Parts of other messages.
text: {en: "{text}", zh: "旧版本留下的英文提示：{text}"}
verbatim: {en: "{text}", zh: "{text}"}
items: {en: "{items}", zh: "{items}"}
items_and_more: {en: "{items} and {more:,} more", zh: "{items}，另有 {more:,} 项"}
count_of_type: {en: "{count:,} {type:type}", zh: "{type:type} {count:,} 道"}
type_tof: {en: ToF, zh: 判断题}
type_mc: {en: MC, zh: 选择题}
type_pa: {en: PA, zh: 配对题}
type_es: {en: ES, zh: 简答题}
type_ca: {en: CA, zh: 案例题}

# Where a note about a file applies.
in_file: {en: "{file}: {note}", zh: "{file}：{note}"}
in_row: {en: "{file}, row {rows}: {note}", zh: "{file}（行号 {rows}）：{note}"}
in_rows: {en: "{file}, rows {rows}: {note}", zh: "{file}（行号 {rows}）：{note}"}

# Data that is not the official.
demo:
  en: "Demo set of model-written questions: these are not PediaBench scores."
  zh: 演示数据（题目由模型编写）：这些不是 PediaBench 成绩。
own:
  en: "Own questions: these are not PediaBench scores."
  zh: 自备题目：这些不是 PediaBench 成绩。
own_named:
  en: 'Own questions "{name}" (fingerprint {fingerprint}): these are not PediaBench scores.'
  zh: 自备题目“{name}”（指纹 {fingerprint}）：这些不是 PediaBench 成绩。
own_set: {en: "own questions {fingerprint}", zh: "自备题目 {fingerprint}"}
modified:
  en: "Not the official data: a workbook differs from the published one."
  zh: 非官方数据：所用工作簿与公开发布的不同。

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

switched_on: {en: "on", zh: 开}
switched_off: {en: "off", zh: 关}
as_needed: {en: 'as needed, up to 32,768', zh: '按需增加，最多 32,768'}
by_the_function: {en: the function's own, zh: 由函数自行决定}
not_set: {en: none, zh: 无}
not_recorded: {en: not recorded, zh: 未记录}
not_stored: {en: "{names} (values not stored)", zh: "{names}（取值未保存）"}
different:
  en: "Different {what}: {first}, and {second}."
  zh: "{what}不同：{first} 与 {second}。"
different_members:
  en: "Different {what}: {both:,} in both runs, and {one:,} in only one."
  zh: "{what}不同：{both:,} 道为两次评测共有，{one:,} 道只在其中一次。"
unknown:
  en: "Unknown {what}: not recorded, so they may differ."
  zh: "{what}没有记录，因此可能不同。"
unknown_settings:
  en: "The values of {names} are not stored, since they might be keys, so they may differ."
  zh: "{names} 的取值可能是密钥，没有保存，因此可能不同。"

# A difference between runs, and what came of it.
resumed_with_change:
  detail: true
  en: "The run was resumed. {difference}"
  zh: 本次评测中断后继续。{difference}
merged_with_difference:
  en: "Check that the merged inputs are one run. {difference}"
  zh: "请确认合并的输入属于同一次评测。{difference}"
panel_asked_differently:
  detail: true
  en: "The difficulty panel's models may not have been asked alike. {difference}"
  zh: 难度表所用各模型的提问方式可能不同。{difference}
compare_data:
  en: "{difference} Those questions cannot be paired, and are left out."
  zh: "{difference}这些题目无法配对，未计入。"
compare_questions:
  en: "{difference} The differences cover the ones in common."
  zh: "{difference}差值只涵盖两者共有的题目。"
compare_weights:
  en: "{difference} The differences are unweighted; --difficulty gives both runs one table."
  zh: "{difference}差值未加权；用 --difficulty 可让两者使用同一难度表。"

# A setting that differs between question types
in_types: {en: "{value} ({types:type})", zh: "{value}（{types:type}）"}

# A judge's identity
judge_is_people: {en: grades supplied by people, zh: 由人工提供的评分}
judge_with_rubric:
  en: "{models}{fallback} (rubric {rubric})"
  zh: "{models}{fallback}（评分标准 {rubric}）"
judge_with_fallback: {en: ", fallback {fallback}", zh: "，备用 {fallback}"}
judge_in_full:
  en: "{judge}{settings}{place}"
  zh: "{judge}{settings}{place}"
judge_is_local: {en: ", run locally", zh: ，在本地运行}
