# As tasks of version 1.0 asked it. A run that was begun with it continues with it.
tof: |-
  你是一名儿科医生。请判断下面这句话是否正确：先回答“对”或“错”，再用一两句话说明理由。

  题目：{question}
  答案：
mc: |-
  你是一名儿科医生。请回答下面的选择题：先写出所选选项的字母，再用一两句话说明理由。除非题目注明答案不止一个，否则只选一项。

  题目：{question}
  {options}
  答案：
pa: |-
  你是一名儿科医生。请为下面每个问题从备选答案中选出与它配对的一项，每项备选答案只用一次。把结果写成一个 Python 列表，其中每个元素是由问题原文和所选答案原文组成的列表。

  题目：
  {question}
  备选答案：
  {candidates}
  答案：
answer_place: first
pair_format: list
