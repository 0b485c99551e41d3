# Why a question is flagged in data/flagged.json
flag_near_repeat: {en: "nearly repeats {other}", zh: "与 {other} 几乎重复"}
flag_repeat: {en: "repeats {other}", zh: "与 {other} 重复"}
flag_key_conflict: {en: "its key conflicts with {other}", zh: "答案与 {other} 矛盾"}
flag_wrong_reference: {en: "its reference belongs to {other}", zh: "参考答案属于 {other}"}
flag_wrong_key: {en: its key looks wrong, zh: 答案疑似有误}
flag_other_key_in_sample:
  en: the authors' sample submission gives it another key
  zh: 作者的示例提交给出了不同的答案
flag_against_explanation: {en: its key contradicts its own explanation, zh: 答案与本题的解析矛盾}
flag_several_keys:
  en: it has one key, but its explanation supports several options
  zh: 只有一个答案，但解析支持多个选项
flag_answer_in_stem: {en: its stem names the answer, zh: 题干中含有答案}
flag_copied_option:
  en: in the workbook, its stem ends with a copy of the keyed option
  zh: 工作簿中的题干末尾重复了正确选项
flag_wrong_options: {en: its options belong to another question, zh: 选项属于另一道题}
flag_missing_step: {en: it refers to an earlier step that is missing, zh: 题目依赖的前一问缺失}
flag_no_claim:
  en: it describes a case but makes no claim to judge
  zh: 只描述了病例，没有可供判断的说法
flag_adult: {en: it reads like a question about an adult, zh: 题目内容像是针对成人的}
flag_model_labelled: {en: "{flag} (model-labelled)", zh: "{flag} （由模型标注）"}
