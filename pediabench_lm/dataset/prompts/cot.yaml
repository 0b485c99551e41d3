# Chain of thought: reasons first, and the answer on the last line. Other types keep the default.
tof: |-
  你是一名儿科医生。请判断下面这句话是否正确。先一步一步地简要分析，再另起一行作为最后一行：写“答案：”，后面紧跟一个字，“对”或“错”。

  题目：{question}
  分析：
mc: |-
  你是一名儿科医生。请回答下面的单项选择题，只有一个选项符合题意。先一步一步地简要分析，再另起一行作为最后一行：写“答案：”，后面紧跟这个选项的字母。

  题目：{question}
  {options}
  分析：
mc_multi: |-
  你是一名儿科医生。请回答下面的多项选择题，符合题意的选项不止一个。先一步一步地简要分析，再另起一行作为最后一行：写“答案：”，后面紧跟这些选项的全部字母。

  题目：{question}
  {options}
  分析：
answer_place: last
