# Warnings about people's grades.
review_picked:
  en: >-
    {count:,} graded answers were picked by hand, and are not a random sample. They count for
    agreement, and give no corrected score. `pediabench review` draws a random sample.
  zh: 有 {count:,} 个人工评分的答案是自行挑选的，不是随机样本，只用于计算一致性，不用于校正成绩。`pediabench review` 可以抽取随机样本。
review_rows_skipped:
  en: >-
    Rows of the review sheet ({raters}) are blank or gone among the graded ones, so it is no longer a
    random sample, and gives no corrected score. Have them graded, or give every part of the sheet.
  zh: 复核表（{raters}）中有些行被跳过或删除，已不再是随机样本，因此不用于校正成绩。请补评这些行，或提供该表的各个部分。
review_too_few:
  en: >-
    Too few grades for a corrected {type:type} score or total: people graded {count:,} answers
    drawn at random from this run, and it needs {fewest:,}.
  zh: 人工评分太少，无法校正{type:type}的成绩和总分：从本次评测随机抽取的答案中只评了 {count:,} 个答案，至少需要 {fewest:,} 个。
review_needs_judge:
  en: A corrected {type:type} score needs the judge's grade of every answer. Name one with --judge-model.
  zh: 校正{type:type}的成绩需要评分模型评完全部答案。请用 --judge-model 指定评分模型。
review_unmatched:
  en: >-
    {count:,} answers that people graded are not this run's, or were edited, and are left out: {ids}.
  zh: 有 {count:,} 个人工评分的答案不属于本次评测，或已被改动，未计入：{ids}。
review_changed:
  en: >-
    {count:,} grades of the rater {rater} differ from those given before, and the new ones are used.
    If these are two people, give both files again, under names of their own.
  zh: 评分人 {rater} 有 {count:,} 个评分与此前的不同，以新的为准。如果其实是两个人，请给两个文件分别命名后重新提供。
review_taken_for_copy:
  en: >-
    {one} and {other} gave the same grade to {count:,} of {total:,} answers, so they are taken for
    one rater, and the grades of {other} count. To count those of {one}, leave out the other's file,
    and remove its lines from reviews.jsonl.
  zh: "{total:,} 个答案中，{one} 与 {other} 有 {count:,} 个评分相同，视为同一位评分人，以 {other} 的为准。如应以 {one} 为准，请不要提供另一份文件，并从 reviews.jsonl 中删去它的各行。"

# Reading a sheet of people's grades. Each is shown inside in_file, in_row or in_rows.
review_answer_edited:
  en: the answer was edited, or no longer belongs to its row, so its grade is left out.
  zh: 回答被改动过，或与所在的行不再对应，其评分未计入。
review_question_edited:
  en: the question or the reference was edited, or no longer belongs to its row, so its grade is left out.
  zh: 题目或参考答案被改动过，或与所在的行不再对应，其评分未计入。
review_row_left_out:
  en: left out, for having a grade and no essay or case answer.
  zh: 有评分，但没有简答题或案例题的回答，未计入。
review_column_unread:
  en: the column {name} is not read. If it holds a person's grades, head it 人工评分 and their name.
  zh: “{name}”列未读取。如果它是某人的评分，请把列名改为“人工评分”加上姓名。
review_file_blank:
  en: no answer is graded.
  zh: 没有任何评分。

# The report's tables.
review_agreement_note:
  en: >-
    The judge against the raters' mean grade of each answer. Error and bias are in points, and a
    bias above 0 means that the judge is the more generous. Raters, with the answers that each
    graded: {raters}.
  zh: 评分模型的给分与各评分人的平均给分相比。误差和偏差以分为单位，偏差大于 0 表示评分模型给分更宽。评分人及其所评的答案数：{raters}。
review_judge: {en: Judge, zh: 评分模型}
review_people: {en: People, zh: 人工}
review_this_run: {en: this run, zh: 本次评测}
review_other_run: {en: another run, zh: 其他评测}
review_spearman: {en: Spearman, zh: Spearman 相关}
review_mean_error: {en: Mean error, zh: 平均误差}
review_bias: {en: Bias, zh: 偏差}
review_nav: {en: Review, zh: 人工复核}
review_title: {en: People's grades, zh: 人工复核}
review_corrected_total: {en: Estimated total if people had graded, zh: 若由人工评分，总分估计为}
review_corrected_note:
  en: >-
    Corrected: an estimate, out of 100, of what these raters would have given all the answers. Its
    interval includes the review's own error. Rankings do not use it.
  zh: 校正后：估计这些评分人若评完全部答案会给出的成绩（满分 100）。区间已包含抽样复核本身的误差。排名不使用该估计值。
review_corrected: {en: Corrected, zh: 校正后}
review_answer_count: {en: Answers reviewed, zh: 复核的答案数}
review_corrected_title: {en: Scores corrected by people's grades, zh: 按人工评分校正的成绩}
review_type_and_scale: {en: "{type:type} (0-{top})", zh: "{type:type}（0–{top} 分）"}
review_other_models_note:
  en: "{count:,} of these answers are other models'."
  zh: 其中 {count:,} 个是其他模型的回答。
review_other_judge:
  en: >-
    {count:,} answers of other runs had no grade from this judge, on this data, when the sheet was
    drawn. They count only for the raters' agreement with each other.
  zh: 抽样时，其他评测的 {count:,} 个答案没有该评分模型在同一数据上的评分，因此只用于计算评分人之间的一致性。
review_picked_note:
  en: Some answers were picked by hand, and raters may have seen the judge's grade.
  zh: 部分答案是自行挑选的，评分人可能看到过评分模型的给分。
review_agreement_title: {en: The judge's agreement with people, zh: 评分模型与人工评分的一致性}
review_raters_note:
  en: >-
    A judge cannot be expected to agree with people much better than they agree with each other. A
    bias above 0 means that the second rater is the more generous.
  zh: 不能指望评分模型与人的一致性远高于人与人之间的一致性。偏差大于 0 表示后一位评分人给分更宽。
review_raters: {en: Raters, zh: 评分人}
review_raters_title: {en: The raters' agreement with each other, zh: 评分人之间的一致性}
review_question: {en: Question, zh: 题目}
review_answer_of: {en: Answer of, zh: 回答来自}
review_row_number: {en: No. in the sheet, zh: 复核表序号}
review_gap: {en: Judge less people, zh: 模型减人工}
review_out_of: {en: Out of, zh: 满分}
review_disagreements_title: {en: The largest disagreements, zh: 分歧最大的答案}

# Only in a report.json that release 0.2.0 stored.
review_rows_removed:
  en: >-
    Rows were removed from the review sheet ({raters}), so it is no longer a random sample, and
    gives no corrected score. Have the whole sheet graded, or give every part of it.
  zh: 复核表（{raters}）中有些行被删除，已不再是随机样本，因此不用于校正成绩。请评完整张表，或提供它的各个部分。
review_uneven_blanks:
  en: >-
    The {count:,} rows left blank in the review sheet ({raters}) differ from the graded ones in
    {ways}. So it is no longer a random sample, and gives no corrected score. Have them graded.
  zh: 复核表（{raters}）中留空的 {count:,} 行与已评分的行在{ways}上明显不同，已不再是随机样本，因此不用于校正成绩。请补评这些行。
review_by_grade: {en: "the judge's grade", zh: 评分模型的给分}
review_by_length: {en: length, zh: 篇幅}
review_by_group: {en: disease group, zh: 疾病组}
review_blanks:
  en: >-
    {count:,} rows of the review sheet ({raters}) are blank among graded ones. They look like the
    rest, and a corrected score holds only if they were not skipped for their quality.
  zh: 复核表（{raters}）中有 {count:,} 行被跳过。它们与其余各行没有明显差别；只有跳过的原因与回答的好坏无关，校正后的成绩才成立。
review_borrowed:  # only in reports that release 0.2.0 stored
  en: >-
    The corrected {type:type} score rests on other models' answers: {own:,} of its {n:,} were drawn
    from this run. It holds only if the judge is as generous to this model as to those.
  zh: "{type:type}的校正依据了其他模型的回答：所用的 {n:,} 个答案中，只有 {own:,} 个抽自本次评测。只有评分模型对各模型宽严一致，该校正才成立。"
review_copy:
  en: >-
    {one} and {other} gave the same grade to all {count:,} answers that they share. One is taken for
    a copy of the other, and those grades count once.
  zh: "{one} 与 {other} 共同评过的 {count:,} 个答案，评分完全相同，视为同一份评分的副本，只计一次。"
review_near_copy:
  en: >-
    {one} and {other} gave the same grade to {count:,} of {total:,} answers. If one is a corrected
    copy of the other, their agreement means nothing: remove its lines from reviews.jsonl.
  zh: "{total:,} 个答案中，{one} 与 {other} 有 {count:,} 个评分相同。如果其中一份只是另一份的修改稿，两者的一致性没有意义，请从 reviews.jsonl 中删去它的各行。"
