# As tasks of version 1.0 asked it. A run that was begun with it continues with it.
tof: |-
  你是一名儿科医生。请判断下面这句话是否正确。先一步一步地简要分析，再另起一行，以“答案：X”的形式作为最后一行，其中 X 是“对”或“错”。

  题目：{question}
  分析：
mc: |-
  你是一名儿科医生。请回答下面的选择题。先一步一步地简要分析，再另起一行，以“答案：X”的形式作为最后一行，其中 X 是所选选项的字母。除非题目注明答案不止一个，否则只选一项；答案不止一个时，写出全部字母。

  题目：{question}
  {options}
  分析：
answer_place: last
