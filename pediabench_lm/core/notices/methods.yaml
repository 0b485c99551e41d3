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
