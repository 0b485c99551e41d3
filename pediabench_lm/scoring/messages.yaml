# Habits and trivial strategies
constant_answer:
  en: "The replies barely depend on the question: {habits}. Such a score says little about knowledge."
  zh: 回答几乎不随题目变化：{habits}。这样的成绩难以反映知识水平。
one_answer:
  en: "{answer} in {count:,} of {total:,} {type:type} answers"
  zh: "{total:,} 道已作答的{type:type}中有 {count:,} 道答 {answer}"
copied_order:
  en: the candidates' order copied in {count:,} of the {total:,} PA answers where it is wrong
  zh: 备选顺序不是正确答案的 {total:,} 道配对题中有 {count:,} 道照抄了该顺序
one_candidate:
  en: one candidate for every blank in {count:,} of {total:,} PA answers
  zh: "{total:,} 道配对题中有 {count:,} 道每空都填同一个答案"
avoided_letters:
  detail: true
  en: "The model avoids {letters}: chosen {chosen:,} times in {total:,} MC answers, and the key {keyed:,} times."
  zh: 模型回避选项 {letters}：在 {total:,} 道已作答的选择题中只选了 {chosen:,} 次，而它们是其中 {keyed:,} 道的正确答案。
near_trivial:
  detail: true  # unless it stands beside the headline
  en: "Not significantly better than a trivial strategy: {scores}."
  zh: 成绩没有显著高于不看题的简单策略：{scores}。
beside_trivial:
  en: '{type:type} {score:.1%} against {trivial:.1%} ("{strategy}")'
  zh: "{type:type} {score:.1%}（{strategy}可得 {trivial:.1%}）"

# The caveats, which stand beside every score. demo and modified are in core/messages.yaml.
partial:
  en: "Partial run: questions are missing ({counts}), and the scores cover only those present."
  zh: 结果不完整：部分题目缺失（{counts}），成绩只涵盖已有的题目。
sample:
  en: "Partial run: a sample of {count:,} of the {total:,} questions."
  zh: 结果不完整：只抽取了 {total:,} 道题中的 {count:,} 道。
estimated:
  en: Every score is an estimate of the score on all the questions. Quote it with its interval.
  zh: 各项成绩都是对全部题目成绩的估计值，引用时请同时给出区间。
unconfirmed:
  en: "Unconfirmed questions: {types:type} rows without an id were scored from the sheet's own keys, and could not be matched to PediaBench's questions."
  zh: 题目未经核实：没有编号的{types:type}按表格自带的答案计分，无法与 PediaBench 的题目对应。
failed:
  en: "Some questions have no reply ({counts}). {effect} Continue the run to ask them again."
  zh: 部分题目没有得到回答（{counts}）。{effect}继续本次评测即可重新提问。
failed_interval:
  en: The intervals hold any outcome of them.
  zh: 区间已涵盖这些题目的任何结果。
failed_range:
  en: "They may be the hard ones, so there is only a range for {types:type}."
  zh: "它们可能正是难题，因此{types:type}只给出可能的范围。"
stuck:
  en: "Too many replies never left their thinking ({counts}), so there is only a range. {remedy}"
  zh: 过多的回答停留在思考中（{counts}），因此只给出可能的范围。{remedy}
stuck_remedy:
  en: >-
    Use the sampling settings that the model's maker advises, give the model more context, or check
    the server's reasoning parser.
  zh: 请使用模型发布者建议的采样设置、加大上下文长度，或检查服务器的推理解析器。
blocked:
  en: "A provider's content filter blocked some questions ({counts}), which earn 0. {without}"
  zh: 服务商的内容过滤拦截了部分题目（{counts}），这些题得 0 分。{without}
blocked_total: {en: "Without them the total is {value:.2f}.", zh: "不计这些题时总分为 {value:.2f}。"}
blocked_objective_total:
  en: "Without them the objective total is {value:.2f}."
  zh: "不计这些题时客观题总分为 {value:.2f}。"
blocked_type:
  en: "Without them the {type:type} score is {value:.2f}."
  zh: "不计这些题时{type:type}得分为 {value:.2f}。"
blocked_no_score: {en: Without them there is no score., zh: 不计这些题则没有成绩。}
withheld:
  en: "There is no score for {types:type}. {reason}"
  zh: "{types:type}没有成绩。{reason}"
ungraded:
  en: Answers are ungraded ({counts}), so there is no total.
  zh: 尚有答案未评分（{counts}），因此没有总分。
unweighted:
  en: "Scores are unweighted: every ToF and MC question weighs 1, so they are not the paper's difficulty-weighted scores."
  zh: 成绩未加权：判断题和选择题每题权重均为 1，与论文按难度加权的成绩不同。
judge_read:
  en: "The scores include {count:,} answers that the judge {judge} read, where the rules found none. Submissions use the rules alone."
  zh: 成绩中有 {count:,} 个答案由评分模型 {judge} 识别（规则未能识别）。提交排行榜时只使用规则。

# Other warnings about a run
missing_shards:
  en: "Missing shards: {shards}. Give their folders too."
  zh: "缺少分片：{shards}。请一并给出它们的文件夹。"
references_unused:
  en: "--reference has no effect: it sharpens only a fair sample with 10 or more graded questions of a type."
  zh: "--reference 没有作用：它只能改进按比例抽样的估计，且某一题型至少要有 10 道已评分的题目。"
exclude_needs_ids:
  en: "Rows without an id could not be checked against --exclude: {count:,}. They all still count in the scores without the excluded questions."
  zh: "有 {count:,} 行没有题目编号，无法与 --exclude 的清单核对。去除指定题目后的成绩仍包含这些行。"
estimate_near_chance:
  detail: true
  en: "{types:type} accuracy is too low for an estimate on the paper's scale."
  zh: "{types:type}的正确率过低，无法按论文权重估计。"
many_cut_off:
  en: >-
    {count:,} of {total:,} {type:type} replies were cut off at the token limit that was set for
    this run. Without that limit, each reply gets the room that it needs.
  zh: "{total:,} 道{type:type}中有 {count:,} 道的回答在本次评测设定的词元上限处被截断。不设上限时，每条回答都会得到所需的长度。"
many_unanswered:
  en: >-
    {count:,} of {total:,} {type:type} replies give no answer, and earn 0. Read some of them in
    report.html.
  zh: "{total:,} 道{type:type}中有 {count:,} 道的回答没有给出答案，得 0 分。请在报告中抽看这些回答。"
growth_unfinished:
  en: "These scores are for the {count:,} questions that the run had. Continue it to reach {wanted:,}."
  zh: "这些成绩基于原有的 {count:,} 道题。继续评测即可达到 {wanted:,} 道。"
by_likelihood:
  en: "Scored by likelihood, and not from written replies: {tasks}."
  zh: 以下任务按似然度计分，而非根据模型写出的回答：{tasks}。
ungraded_because:
  en: "{count:,} ungraded: {reason}"
  zh: 有 {count:,} 个答案未评分，原因：{reason}
in_some_answers:
  en: "{notice} ({count:,} of {total:,} answers)."
  zh: "{notice}（{total:,} 个答案中的 {count:,} 个）。"

# Warnings about the weights
harness_weights_differ:
  en: lm-eval's weighted_score used {table}, and this report does not. Give that file to --difficulty for the same figure.
  zh: lm-eval 的 weighted_score 使用了{table}，本报告没有使用。把该文件传给 --difficulty 即可得到相同的数值。
small_panel:
  detail: true
  en: "The difficulty panel is small: {count} where the paper had 20 models, so many questions' levels would change with another panel."
  zh: 难度表只用了 {count} 个模型（论文用了 20 个），换一组模型，许多题目的难度等级会改变。
own_small_panel:
  detail: true
  en: "The difficulty panel is small: with {count} models, many questions' levels would change with another panel."
  zh: 难度表只用了 {count} 个模型，换一组模型，许多题目的难度等级会改变。
panel_near_chance:
  detail: true
  en: "{count} of the difficulty panel's {total} models are near chance ({chance:.0%}) or below it, and add luck to the weights: {names}."
  zh: 难度表所用的 {total} 个模型中，有 {count} 个接近或低于随机水平（{chance:.0%}），使权重带有偶然性：{names}。
partial_table:
  detail: true
  en: "The difficulty table is partial: the panel's runs share {count:,} of the {total:,} ToF and MC questions."
  zh: 难度表不完整：{total:,} 道判断题和选择题中，各模型都作答的只有 {count:,} 道。
panel_repeats:
  detail: true
  en: "{count} of the difficulty panel's runs repeat another's replies, and count again."
  zh: 难度表所用的评测中，有 {count} 次与另一次的回答完全相同，被重复计入。

# Why an answer has no grade
ungraded_no_judge: {en: no judge was named, zh: 未指定评分模型}
ungraded_no_grade_stored: {en: no grade was stored, zh: 没有保存评分}
ungraded_reply_changed: {en: the reply has changed since it was graded, zh: 回答在评分之后有改动}

# Why an answer earns 0 without a judge
zero_empty: {en: The reply is empty., zh: 回答为空。}
zero_only_thinking:
  en: The reply holds thinking, and no answer.
  zh: 回答只有思考过程，没有答案。
zero_blocked: {en: The model's provider blocked the reply., zh: 回答被模型的服务商拦截。}

# The trivial strategies
strategy_true: {en: Always 对, zh: 全答“对”}
strategy_false: {en: Always 错, zh: 全答“错”}
strategy_c: {en: Always C, zh: 全选 C}
strategy_longest: {en: Longest option, zh: 选最长的选项}
strategy_random_order: {en: Random order, zh: 随机配对}
strategy_copy_order: {en: Copy the candidates' order, zh: 照抄备选答案的顺序}
strategy_one_candidate: {en: One candidate everywhere, zh: 每题填同一个答案}

# Where the weights come from
weights_none: {en: unweighted, zh: 未加权}
weights_table:
  en: difficulty table {fingerprint} (panel of {panel})
  zh: 难度表 {fingerprint}（由 {panel} 个模型标定）
weights_column_dc:
  en: 难度系数 column {fingerprint}, read as Dc
  zh: 表格的难度系数列 {fingerprint}（数值越大越难）
weights_column_pass_rate:
  en: 难度系数 column {fingerprint}, read as a pass rate
  zh: 表格的难度系数列 {fingerprint}（视为通过率）

# A sheet's 难度系数 column.
column_incomplete:
  en: 难度系数 is not used, because {count:,} ToF and MC replies have none ({ids}) and weights are never invented.
  zh: 未使用难度系数：有 {count:,} 道判断题和选择题没有该值（{ids}），而权重不能凭空设定。
column_undecided:
  en: >-
    难度系数 is not used, because the replies do not show whether it is Dc or a pass rate. Say which
    with --difficulty-column dc or --difficulty-column pass-rate.
  zh: 未使用难度系数：从回答看不出它是 Dc 还是通过率。请用 --difficulty-column dc 或 --difficulty-column pass-rate 指明。
column_unused:
  en: "--difficulty-column has no effect: no input has 难度系数 values."
  zh: "--difficulty-column 没有作用：输入中没有难度系数。"
correlation: {en: "{r:.2f} for {type:type}", zh: "{type:type} {r:.2f}"}
column_looks_like_pass_rate:
  en: '难度系数 was read as Dc, but it looks like a pass rate: it is higher where the model is right (r = {found}). If it is one, use --difficulty-column pass-rate.'
  zh: 难度系数按 Dc 读取，但它更像通过率：模型答对的题目上该值更高（r = {found}）。如果确是通过率，请使用 --difficulty-column pass-rate。
column_looks_like_dc:
  en: '难度系数 was read as a pass rate, but it looks like Dc: it is lower where the model is right (r = {found}). If it is one, use --difficulty-column dc.'
  zh: 难度系数按通过率读取，但它更像 Dc：模型答对的题目上该值更低（r = {found}）。如果确是 Dc，请使用 --difficulty-column dc。
