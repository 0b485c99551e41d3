# The default style: the answer alone. Changing a prompt changes scores, so raise the tasks' version.
tof: |-
  你是一名儿科医生。请判断下面这句话是否正确。正确就回答“对”，不正确就回答“错”，只写这一个字，不要解释。

  题目：{question}
  答案：
mc: |-
  你是一名儿科医生。请回答下面的单项选择题。只有一个选项符合题意，只写出这个选项的字母，不要解释。

  题目：{question}
  {options}
  答案：
mc_multi: |-
  你是一名儿科医生。请回答下面的多项选择题。符合题意的选项不止一个，写出这些选项的全部字母，不要解释。

  题目：{question}
  {options}
  答案：
pa: |-
  你是一名儿科医生。请为下面每个问题从备选答案中选出与它配对的一项，每项备选答案只用一次。按问题的顺序作答，每行先写问题的序号，再照抄所选备选答案的原文，不要解释。

  题目：
  {question}
  备选答案：
  {candidates}
  答案：
es: |-
  你是一名儿科医生。请用中文回答下面的问题，直接给出答案，要点要准确、完整。

  题目：{question}
  答案：
ca: |-
  你是一名儿科医生。请阅读下面的病例，用中文简明地逐一回答其中的问题。

  题目：{question}
  答案：
answer_place: alone
