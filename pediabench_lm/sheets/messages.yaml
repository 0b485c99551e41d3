# Reading a sheet of replies. Each sheet_… note is shown inside in_file, in_row or in_rows.
sheet_hidden:
  en: the hidden sheet {name} is left out. Unhide it to have it scored.
  zh: 隐藏的工作表 {name} 未计入。如需计分，请取消隐藏。
sheet_without_header:
  en: the sheet {name} is left out, since it has no header that we know.
  zh: 工作表 {name} 没有可识别的表头，未计入。
sheet_row_left_out:
  detail: true
  en: left out, for having no id, key or reply.
  zh: 没有编号、正确回答和模型回答，未计入。
sheet_ids_unused:
  detail: true
  en: the id column is not used, since it holds no PediaBench ids.
  zh: id 列中没有 PediaBench 的题目编号，该列未使用。
sheet_no_workbooks:
  en: >-
    the workbooks could not be downloaded, so ToF and MC rows are not checked against them.
    `pediabench data fetch` says how to get them.
  zh: 无法下载工作簿，判断题和选择题未与之核对。获取方法见 `pediabench data fetch`。
sheet_from_template:
  detail: true
  en: >-
    the replies were made elsewhere, from a template in the {styles} prompt style. How the model
    was run is not recorded.
  zh: 这些回答是按模板（提示词风格 {styles}）在别处生成的，模型的运行方式没有记录。
sheet_group_differs:
  detail: true
  en: 疾病组 differs from the workbook's, which is used instead.
  zh: 疾病组与工作簿中的不同，以工作簿为准。
sheet_key_repeated:
  detail: true
  en: >-
    正确回答 repeats that of an earlier row in the {edition} data, so the row is scored from its
    own key.
  zh: 正确回答在所用数据（{edition}）中对应的题目已在前面出现，该行按自带的答案计分。
sheet_key_unknown:
  detail: true
  en: 正确回答 is that of no question in the {edition} data, so the row is scored from its own key.
  zh: 正确回答与所用数据（{edition}）中的题目都不对应，该行按自带的答案计分。
sheet_type_empty:
  en: every {type:type} reply is empty, so that type counts as missing.
  zh: "{type:type}的回答全部为空，该题型按缺失处理。"
sheet_no_reply:
  en: >-
    no reply, so the question counts as missing. Where the model did reply with nothing, write stop
    in the finish column.
  zh: 没有回答，该题按缺失处理。如果模型确实返回了空回答，请在 finish 列填写 stop。
sheet_call_failed:
  en: >-
    the finish reason says that the call failed, so the question counts as missing and is not
    scored. Ask the model again.
  zh: 结束原因表明调用失败，该题按缺失处理，不计分。请重新向模型提问。
sheet_graded_empty_reply:
  en: the reply is empty, yet has a grade above 0, which is kept.
  zh: 回答为空，评分却大于 0；该评分照常计入。
sheet_formula_reply:
  detail: true
  en: the reply is a formula with no stored value, and is read as text.
  zh: 回答是一个未保存计算结果的公式，已按文本读取。
sheet_reply_garbled:
  en: >-
    the reply looks like Chinese that was saved in the wrong encoding, so the question counts as
    missing. Restore it. If the model itself wrote that, empty it and write stop in a column finish.
  zh: 回答像是以错误编码保存的中文，该题按缺失处理。请恢复原文；如果模型确实这样回答，请清空该格，并在 finish 列填写 stop。
sheet_reply_cut:
  en: >-
    the reply was cut to fit its cell, so the question counts as missing. Give the replies as JSONL,
    which has no such limit.
  zh: 回答因单元格的长度上限被截断，该题按缺失处理。请改用没有这个限制的 JSONL。

# Reading a sheet of the user's own questions.
sheet_row_without_question:
  detail: true
  en: left out, for having no question or key.
  zh: 没有题目和答案，未计入。
sheet_columns_unread:
  en: "these columns are not used: {names}."
  zh: 以下各列未使用：{names}。
sheet_repeats_official:
  en: the question opens as one of PediaBench's does. Those are public, so a model may have seen it.
  zh: 题目的开头与 PediaBench 的某道题相同。那些题目是公开的，模型可能见过。
sheet_example_left_out:
  detail: true
  en: left out, for being an example from the template.
  zh: 是模板中的示例，未计入。
sheet_only_examples:
  en: these are only the template's model-written examples.
  zh: 这些只是模板中由模型编写的示例。

# Files that hold official text.
template_official_text:
  en: The file holds official PediaBench text, and is not for redistribution.
  zh: 该文件含有 PediaBench 的官方题目，请勿传播。

# Only in run folders that release 0.2.0 stored.
sheet_pairs_without_order:
  en: >-
    a PA row scored from its own key does not show the order of its candidates, so a reply that
    gives their letters, and not their text, earns nothing.
  zh: 按表格自带答案计分的配对题没有备选答案的顺序，因此只写字母、不写内容的回答不得分。
sheet_grade_scale:
  en: "no grade is above 1. Check their scale: ES is out of 5, and CA out of 10."
  zh: 所有评分都不超过 1。请核对分制：简答题满分 5 分，案例题满分 10 分。
sheet_full_cell:
  en: the reply fills a cell, and may have lost its end. JSONL has no such limit.
  zh: 回答已达到单元格的长度上限，结尾可能丢失。JSONL 没有这个限制。
