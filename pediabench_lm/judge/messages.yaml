# On a verdict. Each is a clause, which a count of answers completes.
judge_refuses_temperature:
  detail: true
  en: "{judge} refuses temperature 0, so its grades vary more between calls"
  zh: "{judge} 不接受温度 0，因此各次评分的波动更大"
judge_prompt_cut:
  en: "the server of {judge} seems to have cut the grading prompt to its context"
  zh: "{judge} 的服务器似乎把评分提示词截断到了其上下文长度"
judge_prefers_no_score:
  en: >-
    {judge} would more likely have written something other than a score, so test it with
    judge-check
  zh: "{judge} 更可能写出的并不是分数，请用 judge-check 检验它"
judge_fallback_graded:
  detail: true
  en: "{fallback} graded what the content filter of {judge} blocked"
  zh: "被 {judge} 的内容审核拦截的答案改由 {fallback} 评分"

# The cache, and judge-check
judge_cache_damaged:
  detail: true
  en: >-
    The verdict cache was damaged. {count:,} verdicts were recovered, and the rest are asked for
    again. The old file is kept in the cache folder as {name}.
  zh: 评分缓存已损坏。已恢复 {count:,} 条评分，其余将重新评分。原文件保留在缓存目录中，名为 {name}。
judge_model_changed:
  en: >-
    The judge's server now answers as {now}, and answered as {before}. That is another judge, so it
    grades every answer. The earlier grades are kept, and are not scored.
  zh: 评分服务器现在给出的模型名是 {now}，此前是 {before}。这是另一个评分模型，因此全部答案将重新评分。此前的评分仍会保留，但不计分。
judge_check_ungraded:
  en: "{count:,} answers got no grade. The first: {reason}."
  zh: "{count:,} 个答案没有得到评分。第一个的原因：{reason}。"
judge_check_not_saved:
  en: "The result was not saved, so reports will not show it: {problem}"
  zh: "结果未能保存，因此报告中不会显示：{problem}"
judge_check_unreadable:
  en: >-
    This judge's saved check, {name} in the cache folder, cannot be read. Run judge-check again.
  zh: 缓存目录中该评分模型的自检结果 {name} 无法读取。请重新运行 judge-check。
judge_failed_check:
  en: "The judge failed judge-check on {count} of its checks. Name another judge."
  zh: "评分模型在 judge-check 中有 {count} 项未通过。请换一个评分模型。"

# Why an answer has no grade
ungraded_not_asked: {en: "not asked, because grading had stopped", zh: 评分已中止，未发出请求}
ungraded_no_code: {en: the reply lacks the check code, zh: 回复缺少校验码}
ungraded_marks_incomplete:
  en: the reply does not mark each key point once
  zh: 回复没有对每个要点各判定一次
ungraded_unknown_mark:
  en: a mark is none of the words that were offered
  zh: 判定用词不在给定范围内
ungraded_no_answer_named:
  en: the reply does not name one answer after its check code
  zh: 回复没有在校验码之后给出唯一的答案
ungraded_cut_json: {en: the reply ends in the middle of its JSON, zh: 回复的 JSON 不完整}
ungraded_no_score: {en: the reply gives no score of its own, zh: 回复没有给出分数}
ungraded_contradictory: {en: the reply gives contradictory scores, zh: 回复给出了互相矛盾的分数}
ungraded_not_a_number:
  en: the reply does not give its score as one plain number
  zh: 回复的分数不是一个明确的数字
ungraded_too_long:
  en: the reply is over {limit:,} characters
  zh: 回复超过 {limit:,} 字
ungraded_off_scale:
  en: a score is not on the scale from 0 to {top}
  zh: 分数不在 0 到 {top} 之间
ungraded_by_judge: {en: "{judge}: {cause}", zh: "{judge}: {cause}"}
judge_reply_ends: {en: "it ends: {ending}", zh: "回复的结尾：{ending}"}
judge_reply_empty: {en: empty, zh: 回复为空}
