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
  en: "The run was resumed. {difference}"
  zh: 本次评测中断后继续。{difference}
merged_with_difference:
  en: "The merged inputs are only assumed to be one run. {difference}"
  zh: 合并的输入只是被假定为同一次评测。{difference}
panel_asked_differently:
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

# The clauses of a methods paragraph, one for each condition in core/conditions.py. A code that ends
# in _off is used when the condition is off or empty for the whole run, and _on when it is on.
method_model: {en: "the model was {value}", zh: "模型为 {value}"}
method_revision: {en: "the model's revision was {value}", zh: "模型版本为 {value}"}
method_served_as: {en: "the server named the model {value}", zh: "服务器给出的模型名为 {value}"}
method_checkpoint: {en: "the model was selected by {value}", zh: "模型由 {value} 指定"}
method_backend: {en: "the backend was {value}", zh: "后端为 {value}"}
method_server: {en: "the server was {value}", zh: "服务器为 {value}"}
method_server_off: {en: no server address was recorded, zh: 没有记录到服务器地址}
method_port: {en: "the server's port was {value}", zh: "服务器端口为 {value}"}
method_model_settings: {en: "the model's settings were {value}", zh: "模型设置为 {value}"}
method_model_settings_off: {en: no model settings were recorded, zh: 没有记录到模型设置}
method_edition: {en: "the question set was {value}", zh: "题库为 {value}"}
method_data:
  en: the workbooks' SHA-256 hashes begin with {value}
  zh: 工作簿 SHA-256 值的前几位为 {value}
method_fair_sample_on: {en: the questions were a random sample, zh: 题目为随机抽取的样本}
method_fair_sample:
  en: random sampling of questions was {value}
  zh: 随机抽题设为{value}
method_fair_sample_off: {en: no random sampling of questions was recorded, zh: 没有随机抽题的记录}
method_shard: {en: "the shards were {value}", zh: "所含分片为 {value}"}
method_shard_off: {en: no sharding was recorded, zh: 没有分片记录}
method_seed: {en: "the seed was {value}", zh: "随机种子为 {value}"}
method_questions: {en: "the number of questions answered was {value}", zh: "共作答 {value} 道题"}
method_task: {en: "the tasks and their versions were {value}", zh: "任务及其版本为 {value}"}
method_prompt:
  en: the prompts, by style and fingerprint, were {value}
  zh: 提示词的样式及指纹为 {value}
method_answer_place: {en: "the answer's place in a reply was {value}", zh: "答案在回答中的位置为 {value}"}
method_answer_place_off: {en: the prompt named no place for the answer, zh: 提示词未规定答案的位置}
method_examples: {en: "the number of few-shot examples was {value}", zh: "示例数为 {value}"}
method_examples_off: {en: prompts were zero-shot, zh: 采用零样本提示}
method_example_seed: {en: "the few-shot seed was {value}", zh: "示例的随机种子为 {value}"}
method_system_instruction:
  en: the system instruction's fingerprint was {value}
  zh: 系统指令的指纹为 {value}
method_system_instruction_off: {en: no system instruction was given, zh: 未使用系统指令}
method_chat_template_on: {en: the chat template was applied, zh: 使用了对话模板}
method_chat_template_off: {en: no chat template was applied before the backend, zh: 传给后端之前未套用对话模板}
method_chat_template: {en: "the chat template was {value}", zh: "对话模板设为{value}"}
method_date: {en: "the chat template was given the date {value}", zh: "对话模板中的日期固定为 {value}"}
method_system_in_user_turn_on:
  en: the system instruction stood in the user's turn, since the template takes none
  zh: 因模板不接受系统消息，系统指令放在用户消息之前
method_sampling: {en: "the decoding settings were {value}", zh: "解码设置为 {value}"}
method_thinking: {en: "the thinking switch was {value}", zh: "思考开关设为{value}"}
method_thinking_on: {en: thinking was switched on, zh: 开启了思考}
method_thinking_off: {en: no setting switched thinking on, zh: 未通过设置开启思考}
method_token_limit: {en: "the token limit was {value}", zh: "词元上限为 {value}"}
method_generation: {en: "other generation settings were {value}", zh: "其他生成设置为 {value}"}
method_generation_off: {en: there were no other generation settings, zh: 没有其他生成设置}
method_graded_on: {en: essays and cases were graded against the references, zh: 简答题和案例题对照参考答案评分}
method_graded_off: {en: essays and cases were not graded, zh: 简答题和案例题未评分}
method_judge: {en: "the judge of essays and cases was {value}", zh: "简答题和案例题的评分者为 {value}"}
method_judge_served_as: {en: "the judge's server named its model {value}", zh: "评分服务器给出的模型名为 {value}"}
method_column_meaning: {en: "the difficulty column was read as {value}", zh: "难度系数按 {value} 读取"}
method_weights:
  en: ToF and MC questions were worth 0.5 to 2 points by their difficulty, taken from {value}
  zh: 判断题和选择题按难度计 0.5 至 2 分，难度依据{value}
method_weights_off: {en: questions were not weighted by difficulty, zh: 题目未按难度加权}
method_software: {en: "the software was {value}", zh: "软件版本为 {value}"}

method_other: {en: "further settings were {value}", zh: "另有设置 {value}"}
method_unknown: {en: "there is no record of the {what}", zh: "{what}没有记录"}
method_hidden:
  en: the values of {names} were not stored, since they might be keys
  zh: "{names} 的取值可能是密钥，没有保存"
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
