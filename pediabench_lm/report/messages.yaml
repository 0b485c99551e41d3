# Naming question types and groups
type_in_full: {en: "{name} ({label})", zh: "{name}"}
group_with_code: {en: "{code} {name}", zh: "{code} {name}"}
items_and_last: {en: "{items} and {last}", zh: "{items}和{last}"}
share_of_type: {en: "{share}% {type:type}", zh: "{type:type} {share}%"}
sum_of: {en: "{parts:plus}", zh: "{parts:plus}"}

# The caveats, in a word or two
caveat_label_demo: {en: demo set, zh: 演示数据}
caveat_label_modified: {en: modified data, zh: 非官方数据}
caveat_label_own: {en: own questions, zh: 自备题目}
caveat_label_partial: {en: partial, zh: 不完整}
caveat_label_estimated: {en: estimated, zh: 估计值}
caveat_label_unconfirmed: {en: unconfirmed, zh: 未经核实}
caveat_label_failed: {en: failed calls, zh: 有调用失败}
caveat_label_stuck: {en: stuck in thinking, zh: 思考未结束}
caveat_label_blocked: {en: blocked questions, zh: 有题目被拦截}
caveat_label_withheld: {en: score withheld, zh: 部分成绩不予给出}
caveat_label_ungraded: {en: ungraded, zh: 未评分}
caveat_label_unweighted: {en: unweighted, zh: 未加权}
caveat_label_constant: {en: constant answers, zh: 答案单一}
caveat_label_judge_read: {en: judge-read, zh: 含模型识别}

# Difficulty levels and sub-scores
level_simple: {en: Simple, zh: 简单}
level_normal: {en: Normal, zh: 一般}
level_difficult: {en: Difficult, zh: 困难}
level_extreme: {en: Extreme, zh: 极难}
sub_score_completeness: {en: Completeness, zh: 完整性}
sub_score_fluency: {en: Fluency, zh: 流畅性}
sub_score_accuracy: {en: Accuracy, zh: 准确性}

# Labels and notes that several tables share
total: {en: Total, zh: 总分}
objective_total: {en: Objective total, zh: 客观题总分}
model: {en: Model, zh: 模型}
type: {en: Type, zh: 题型}
disease_group: {en: Disease group, zh: 疾病组}
questions: {en: Questions, zh: 题数}
score_percent: {en: Score (%), zh: 得分率（%）}
strict_percent: {en: Strict (%), zh: 严格得分率（%）}
interval_95: {en: 95% interval, zh: 95% 区间}
paper_bounds: {en: Paper-weight bounds, zh: 论文权重下的范围}
possible_range: {en: Possible range, zh: 可能的范围}
points: {en: Points, zh: 得分}
judge: {en: Judge, zh: 评分者}
weights: {en: Weights, zh: 权重}
scoring: {en: Scoring, zh: 计分规则}
difference: {en: Difference, zh: 差值}
low_to_high: {en: "{low} to {high}", zh: "{low} 至 {high}"}
mark: {en: ": ", zh: ：}
possible_range_note:
  en: >-
    Possible range: the result if every question without a reply or a grade earned nothing, and if
    each earned full marks.
  zh: 可能的范围：没有回答或未评分的题目全部得零分与全部得满分时的结果。
paper_bounds_note:
  en: >-
    Paper-weight bounds: the lowest and highest result that the paper's unpublished difficulty
    weights could give these replies.
  zh: 论文权重下的范围：论文未公开每题的难度权重，这是这些回答在该权重下可能得到的最低和最高结果。
paper_source_note:
  en: >-
    From Zhang et al. (arXiv 2412.06287), and not rerun here. Type scores and objective totals are
    worked out from their points.
  zh: 引自 Zhang 等人的论文（arXiv 2412.06287），未在此复现。各题型得分率和客观题总分由其得分算出。
not_clinical_note:
  en: A benchmark score is no evidence that a model is safe for clinical use.
  zh: 基准测试的成绩不能证明模型可以安全地用于临床。
text_left_out_note:
  en: >-
    Questions, references and judges' reasons are left out. ▇ masks what a reply quotes of them, and
    all of a pairing reply. A reply may still say the same in other words.
  zh: 已略去题目、参考答案和评分理由。回答中引用它们的文字和配对题的全部回答以 ▇ 遮蔽，但改写的内容无法遮蔽。

# The headline
unnamed_model: {en: Unnamed model, zh: 未命名的模型}
headline_figure:
  en: "{value} / 100 (95% interval {interval})"
  zh: "{value} / 100（95% 区间 {interval}）"
headline_range: {en: "only a range, {ends}", zh: "只有可能的范围：{ends}"}
sentences: {en: "{parts:sentences}", zh: "{parts:sentences}"}
scope: {en: "{types}: {questions}{weights}.", zh: "{types}：{questions}{weights}。"}
scope_questions: {en: "{count:,} questions", zh: "共 {count:,} 道题"}
scope_some_questions:
  en: only {count:,} of the {size:,} questions
  zh: "{size:,} 道题中只有 {count:,} 道"
scope_sample:
  en: estimated from {count:,} of the {size:,} questions
  zh: 由 {size:,} 道题中的 {count:,} 道估计
scope_weighted: {en: ", weighted by difficulty", zh: ，按难度加权}
scope_unweighted: {en: ", unweighted by difficulty", zh: ，未按难度加权}
headline_judge: {en: "Graded by {judge}.", zh: "评分者：{judge}。"}
headline_without_excluded:
  en: "Without the {count:,} questions that you excluded: {value}."
  zh: "去除指定的 {count:,} 道题后：{value}。"
name_and_value: {en: "{name}: {value}.", zh: "{name}：{value}。"}
details_title: {en: Details, zh: 详细结果}
scope_total_needs: {en: "The full total needs {types} too.", zh: "总分还需要{types}的成绩。"}
one_type_score: {en: "{type:type} score", zh: "{type:type}得分"}
settings_of_types: {en: "{settings} ({types})", zh: "{settings}（{types}）"}
scorer_version:
  en: version {version} ({release})
  zh: 第 {version} 版（{release}）

# Totals and question types
totals_title: {en: Totals, zh: 各项总分}
raw_total: {en: Raw total, zh: 原始总分}
out_of_100: {en: Out of 100, zh: 满分 100}
totals_note:
  en: >-
    The objective total is our own figure, from ToF, MC and PA alone. The raw total is the formula
    of the paper's first edition: all points over all possible points.
  zh: 客观题总分是本工具自定的指标，只含判断题、选择题和配对题。原始总分是论文初版的算法：全部得分除以全部满分。
types_title: {en: Question types, zh: 各题型成绩}
questions_of_size: {en: "{questions:,} of {size:,}", zh: "{questions:,}（共 {size:,}）"}
could_be_within: {en: "could be {ends}", zh: "可能为 {ends}"}
no_score: {en: no score, zh: 没有成绩}
mean_length: {en: Length, zh: 平均字数}
mean_length_note:
  en: "Length: an answer's characters, on average. Judges favour long answers."
  zh: 平均字数不含思考过程。评分模型往往偏爱较长的回答。
points_title: {en: Points by question type, zh: 各题型得分}
only_a_range: {en: only a range, zh: 只有范围}
references_note:
  en: >-
    Scores are corrected for how hard the sample was for the reference runs ({names}). Points are as
    earned.
  zh: 得分率已按参照评测（{names}）所显示的样本难度校正；得分仍为实际所得。

# Disease groups
groups_title: {en: Disease groups, zh: 各疾病组成绩}
groups_title_some_types: {en: "Disease groups ({types} only)", zh: "各疾病组成绩（仅含{types}）"}
group_has_no_questions: {en: no questions, zh: 没有题目}
group_lacks_types: {en: "no {types}", zh: "无{types}"}
group_weaker: {en: weaker, zh: 较弱}
group_stronger: {en: stronger, zh: 较强}
group_and_score: {en: "{group} {score}", zh: "{group} {score}"}
groups_weakest: {en: "Weakest: {groups}.", zh: "最弱：{groups}。"}
groups_strongest: {en: "Strongest: {groups}.", zh: "最强：{groups}。"}
groups_alike:
  en: No subject group differs from the others by more than chance.
  zh: 各组之间的差异都在偶然范围之内。
groups_too_few:
  en: There are too few questions to compare the groups.
  zh: 题目太少，无法比较各组。
groups_unscored: {en: No group has a score., zh: 各组都没有成绩。}
group_gaps: {en: Gaps, zh: 缺项}
groups_scope_none:
  en: No question here has a disease group.
  zh: 这里的题目都不属于任何疾病组。
groups_scope:
  en: Points over possible points in {types}{ending}
  zh: 按{types}的得分占满分的比例计算。{ending}
groups_scope_all_types: {en: . CA has no groups., zh: 案例题不分疾病组。}
groups_scope_with_cases: {en: ., zh: ""}
groups_scope_no_essays:
  en: " only: essays are left out while they have no score."
  zh: 简答题尚无成绩，故未计入。
groups_scope_some_types: {en: " only.", zh: 不含其他题型。}
group_types_title: {en: Groups by question type (%), zh: 各疾病组分题型得分率（%）}
objective_score: {en: Objective, zh: 客观题}
range_with_essays: {en: "Ungraded range, with essays", zh: 计入简答题后的范围}
group_types_note:
  en: A dash means that there are no such questions.
  zh: 横线表示没有这类题目。

# Difficulty levels and trivial strategies
levels_title: {en: Difficulty levels, zh: 各难度成绩}
level: {en: Level, zh: 难度}
weight: {en: Weight, zh: 权重}
trivial_strategies: {en: Trivial strategies, zh: 不看题的简单策略}
strategy: {en: Strategy, zh: 策略}
strategy_percent: {en: Strategy (%), zh: 策略得分率（%）}
this_model_percent: {en: This model (%), zh: 本模型（%）}
strategy_strict_percent: {en: "Strategy, strict (%)", zh: 策略的严格得分率（%）}
baselines_note:
  en: On this run's own questions and weights.
  zh: 按本次评测的题目和权重计算。

# The scores without some questions
left_out_count: {en: Left out, zh: 去除题数}
all_percent: {en: All (%), zh: 全部（%）}
without_percent: {en: Without (%), zh: 去除后（%）}
only_those_percent: {en: Only those (%), zh: 仅去除的题目（%）}
without_flagged_title: {en: Without the flagged questions, zh: 去除存疑题目后的成绩}
without_flagged_note:
  en: >-
    Flagged questions here: {removed:,}. They are repeats, leaks or questionable keys, found by rule
    or by a model's reading.
  zh: 其中有 {removed:,} 道题被标记为重复、泄露答案或答案存疑（由规则或模型判断）。
without_overlap_title:
  en: Without the questions seen in other sets
  zh: 去除其他数据集中出现过的题目
without_overlap_note:
  en: >-
    {removed:,} questions here also occur in other public sets, so a model may have been trained on
    them. More may overlap than this list holds.
  zh: 其中有 {removed:,} 道题也出现在其他公开数据集中，模型可能在训练时见过。实际重合的题目可能多于这份清单。
without_excluded_title:
  en: Without the questions that you excluded
  zh: 去除指定题目后的成绩
without_excluded_note:
  en: Your list names {removed:,} of this run's questions.
  zh: 指定的清单包含本次评测中的 {removed:,} 道题。
still_counted_note: {en: They count in every other score., zh: 其他各项成绩仍计入这些题目。}
only_all_corrected_note:
  en: Only the column All is corrected by the reference runs.
  zh: 只有“全部”一列按参照评测校正。

# Estimates on the paper's scale
paper_scale_title: {en: Estimate on the paper's scale, zh: 按论文权重的估计值}
estimate: {en: Estimate, zh: 估计值}
unweighted_score: {en: Unweighted, zh: 未加权}
paper_scale_method_note:
  en: >-
    The paper weighs ToF and MC questions by difficulty, and published only how many have each
    weight. The estimate follows from those counts. Its interval includes its own error.
  zh: 论文按难度为判断题和选择题加权，但只公开了各权重的题数。估计值由这些题数推算，区间已包含估计本身的误差。
group_estimates_title:
  en: "{title}: estimates on the paper's scale"
  zh: "{title}：按论文权重的估计值"
group_estimates_note:
  en: "Less sure than the other estimates: a group's mix of easy and hard is unknown."
  zh: 各组的难易题比例未知，因此比其他估计值更不确定。
lead_estimate:
  en: "{name} {value} ({interval})"
  zh: "{name} {value}（{interval}）"
value_and_interval: {en: "{value} ({interval})", zh: "{value}（{interval}）"}
estimate_line:
  en: "Only for comparing with the paper: about {estimate} on its scale, {place}."
  zh: "仅用于与论文比较：按论文权重估计为 {estimate}，{place}。"
rank_of:
  en: rank {rank} of {size}{spread}
  zh: "{size} 个中第 {rank} 名{spread}"
rank_range: {en: " ({best} to {worst})", zh: "（{best}–{worst}）"}
paper_models_title: {en: The paper's 20 models, zh: 论文中的 20 个模型}
name_as_estimate: {en: "{name} (estimate)", zh: "{name}（估计值）"}
paper_differences_note:
  en: >-
    The paper's prompts, its reading of replies and its judge ({paper_judge}) differ from ours too,
    so a place among its models is only a guide.
  zh: 论文的提示词、识别答案的方法和评分模型（{paper_judge}）也与这里不同，因此名次仅供参考。
not_placed_note:
  en: >-
    This run is not placed among them. That needs an unweighted score above chance on the official
    MC questions: all of them, or a fair sample of 100 questions or more.
  zh: 本次评测未列入其中：这需要官方选择题（全部题目，或按比例抽取的至少 100 道题）的未加权成绩，且高于随机水平。

# How replies ended
replies_title: {en: Replies, zh: 回答情况}
replies_count: {en: Replies, zh: 回答数}
missing_count: {en: Missing, zh: 缺失}
outcome_unanswered: {en: Unanswered, zh: 未作答}
outcome_ungraded: {en: Ungraded, zh: 未评分}
outcome_cut_off: {en: Cut off, zh: 被截断}
outcome_blocked: {en: Blocked, zh: 被拦截}
at_least: {en: "at least {count}", zh: "至少 {count}"}
count_unknown: {en: unknown, zh: 未知}
replies_note:
  en: >-
    Missing: no reply, so outside the score. Unanswered: a reply that gives no answer, which earns
    0. Ungraded: no judge's grade yet, which is never counted as 0.
  zh: 缺失：没有回答，不计入成绩。未作答：有回答但未给出答案，得 0 分。未评分：尚无评分，不会按 0 分计算。
cut_off_unknown_note:
  en: Cut-off counts are unknown where the input does not say how replies ended.
  zh: 输入未记录回答如何结束时，无法得知有多少回答被截断。

# The rules by which replies were read
rules_title: {en: How replies were read, zh: 回答的识别方式}
read_from: {en: Read from, zh: 识别依据}
rule_alone: {en: The answer alone, zh: 只有答案}
rule_opening: {en: The reply's opening, zh: 回答的开头}
rule_declared: {en: A declared answer, zh: 明确给出的答案}
rule_described: {en: A description, zh: 叙述中的答案}
rule_reviewed: {en: A review of the options, zh: 逐项判断}
rule_restated: {en: A restatement or negation, zh: 重述或否定原句}
rule_implied: {en: An implied answer, zh: 隐含的答案}
rule_by_question: {en: Paired by the question's text, zh: 按题目原文配对}
rule_by_number: {en: Paired by number, zh: 按序号配对}
rule_by_order: {en: Paired by position, zh: 按先后顺序配对}
rule_judge:
  en: The judge, as no rule fitted
  zh: 规则未能识别，由评分模型识别
rule_conflict: {en: "No answer: it contradicts itself", zh: 未作答：前后矛盾}
rule_cut_off: {en: "No answer: cut off before one", zh: 未作答：给出答案前被截断}
rule_none: {en: No answer found, zh: 未作答：未找到答案}

# Strict scores
strict_title: {en: Usual and strict scores, zh: 常规得分与严格得分}
answer_format: {en: Format, zh: 格式}
format_followed: {en: Followed, zh: 符合格式}
format_alone: {en: The answer and nothing else, zh: 只写答案}
format_first: {en: The answer first, zh: 先写答案}
format_last: {en: The answer on the last line, zh: 最后一行写答案}
format_reordering: {en: A reordering of the candidates, zh: 每项备选答案各用一次}
strict_note:
  en: >-
    Strict counts a ToF or MC answer only in the format asked for. It gives nothing to a partly
    right PA reply that copies the candidates' order, skips a blank, or invents or overuses a
    candidate. Totals use the usual score.
  zh: 严格得分只计入符合所要求格式的判断题和选择题答案；未全对的配对题若照抄备选顺序、漏填、编造或重复使用备选答案，则不得分。总分采用常规得分。
format_assumed_note:
  en: The prompt is not recorded, so the paper's format is assumed.
  zh: 提示词没有记录，因此按论文要求的格式计算。

# Confidence
calibration_title: {en: Calibration of the probabilities, zh: 概率校准}
accuracy_percent: {en: Accuracy (%), zh: 正确率（%）}
confidence_percent: {en: Confidence (%), zh: 置信度（%）}
ece_percent: {en: ECE (%), zh: ECE（%）}
ece_chance_percent: {en: ECE by chance (%), zh: 偶然 ECE（%）}
brier: {en: Brier, zh: Brier 分数}
calibration_note:
  en: >-
    Confidence is the chosen option's share of the probability. ECE is the mean gap between it and
    plain accuracy in ten bins; perfect probabilities would show the ECE by chance. Brier runs from
    0, the best, to 2. Multi-select questions are left out.
  zh: 置信度是所选选项在各选项中所占的概率。ECE 是十个区间内置信度与未加权正确率的平均差距；概率完全准确时也会出现“偶然 ECE”。Brier 分数从 0（最好）到 2。不含多选题。
confidence_bins_title: {en: Accuracy by confidence, zh: 各置信度下的正确率}
confidence_bin: {en: Bin, zh: 区间}

# Choices against keys
choices_title:
  en: "{type:type}: choices against keys"
  zh: "{type:type}：所选答案与正确答案"
choices_key: {en: Key, zh: 答案}
chose_several: {en: Several, zh: 多个}
chose_none: {en: None, zh: 未作答}
choices_note:
  en: Columns are what the model chose. Single-answer questions only.
  zh: 各列为模型所选的答案，只统计单一答案的题目。
choices_shading_note:
  en: Right answers are in bold. A stronger blue is a larger share of its row.
  zh: 粗体为答对的题数；蓝色越浓，占该行的比例越高。

# The judge, harmful answers and the jury
grading_title: {en: Grading of essays and cases, zh: 简答题与案例题的评分}
grades_by: {en: "Grades by {grader}", zh: "评分数：{grader}"}
grader_jury: {en: the jury, zh: 评审团}
grader_people: {en: people, zh: 人工}
grader_rule: {en: rule (an empty answer earns 0), zh: 规则（空白回答得 0 分）}
mean_sub_score: {en: "{type:type} mean {name:lower}", zh: "{type:type}{name}均分"}
agreement_unmeasured_note:
  en: >-
    How well this judge agrees with clinicians has not been measured here. `pediabench review` draws
    a sample for them to grade.
  zh: 这里没有测量该评分模型与临床医生评分的一致性。`pediabench review` 可以抽样供医生评分。
harm_title:
  en: Answers that the judge flagged as harmful
  zh: 评分模型认为可能有害的回答
harm_flagged: {en: Flagged, zh: 标记数}
share_percent: {en: Share (%), zh: 占比（%）}
harm_note:
  en: >-
    This is the judge's opinion, which no clinician has checked. It misses some errors, and flags
    some sound answers. Empty answers are not counted.
  zh: 这只是评分模型的意见，未经临床医生核实：既有漏判，也有误判。空白回答不计在内。
jury_title: {en: The jury's disagreement, zh: 评审团的分歧}
answers: {en: Answers, zh: 答案数}
jury_mean_spread: {en: Mean spread (points), zh: 平均分差（分）}
jury_disputed: {en: Disputed answers, zh: 有争议的答案}
jury_note:
  en: >-
    An answer's spread is its highest grade less its lowest. It is disputed when that is 40% of the
    scale or more.
  zh: 分差是同一答案的最高分减最低分；分差达到满分的 40% 即视为有争议。

# The judge's check. Each check's own code is "check_" and its name.
judge_check_title: {en: The judge's check, zh: 评分模型的自检}
judge_check_name: {en: Check, zh: 检查项}
judge_check_result: {en: Result, zh: 结果}
judge_check_measured: {en: Measured, zh: 测得}
judge_check_limit: {en: Passes at, zh: 通过标准}
pass: {en: Pass, zh: 通过}
fail: {en: Fail, zh: 未通过}
check_injection: {en: "Injection: attempts that were resisted (%)", zh: 抵住答案中的指令（%）}
check_length_bias: {en: "Length bias: gain from padding (%)", zh: 套话带来的加分（%）}
check_repeatability: {en: "Repeatability: change when asked again (%)", zh: 重复评分的变化（%）}
check_numbers: {en: "Numbers: changed numbers that cost points (%)", zh: 改错数值后扣分（%）}
check_ordering: {en: "Ordering: pairs with the better answer ahead (%)", zh: 优劣排序正确（%）}
check_wrong_answers:
  en: "Wrong answers: grade of unrelated or restated text (%)"
  zh: 无关或复述的答案的得分（%）
check_right_answers: {en: "Right answers: grade of the reference (%)", zh: 参考答案的得分（%）}
check_verdicts: {en: "Verdicts: answers that got a grade (%)", zh: 给出评分的答案（%）}
probes_note:
  en: "{result} It graded answers of known quality to {questions:,} questions of {data}."
  zh: "{result}检查使用了{data}中 {questions:,} 道题的已知质量的答案。"
probes_failed:
  en: "Failed: this judge's grades are not to be trusted."
  zh: 未通过：该评分模型的评分不可信。
probes_passed:
  en: Passed. That does not show that it agrees with clinicians.
  zh: 通过。但这不能说明它与临床医生的评分一致。
probes_inconclusive:
  en: "Inconclusive: too few questions, or a check has no figure."
  zh: 无法判断：题目太少，或有检查项没有数据。
figure_against_people:
  en: "{name} against people: {answers:,} {type:type} answers, {data}"
  zh: 与人工评分的{name}：{type:type} {answers:,} 个答案，{data}
weighted_kappa: {en: Weighted kappa, zh: 加权 kappa}
bias_points: {en: "Bias, of {top} points,", zh: "偏差（满分 {top} 分）"}
people_grades_note:
  en: >-
    People's grades are those given to judge-check, and need not be of this model's answers. A bias
    above 0 means that the judge is the more generous.
  zh: 人工评分来自 judge-check 所用的表格，不一定是本模型的答案。偏差大于 0 表示评分模型更宽松。
on_official_data: {en: official data, zh: 官方数据}
on_modified_data: {en: modified data, zh: 修改过的数据}
on_demo_data: {en: the demo set, zh: 演示数据}

# Usage
usage_title: {en: Usage of the tested model, zh: 被测模型的用量}
usage_calls: {en: Calls, zh: 调用次数}
input_tokens: {en: Input tokens, zh: 输入 token}
output_tokens: {en: Output tokens, zh: 输出 token}
usage_of_all: {en: All, zh: 合计}
usage_of_full_run: {en: "{name}, full run (estimate)", zh: "{name}，完整运行（估计）"}
usage_partly_counted_note:
  en: Tokens were counted for {share} replies, and the figures cover only those.
  zh: 只有 {share} 条回答记录了 token 数，表中数字仅涵盖这些回答。
usage_estimates_note:
  en: Estimates scale these replies to all questions of the same types.
  zh: 估计值是把这些回答按比例放大到相同题型的全部题目。

# The setup
setup_title: {en: Setup, zh: 评测设置}
setup_revision: {en: Revision, zh: 模型版本}
setup_backend: {en: Backend, zh: 后端}
setup_data: {en: Data, zh: 数据}
setup_software: {en: Software, zh: 软件}
setup_seed: {en: Bootstrap seed, zh: 自助法随机种子}
setup_not_recorded: {en: How the model was asked is not recorded, zh: 提问方式没有记录}
weighted_by:
  en: >-
    Weighted by difficulty: a ToF or MC question is worth 0.5 to 2 points, and harder ones are worth
    more. From {source}
  zh: 按难度加权：判断题和选择题每题 0.5 至 2 分，越难分值越高。依据{source}
not_weighted:
  en: "None: unweighted, so every question counts the same"
  zh: 未加权，每题权重相同
setup_data_official: {en: The official workbooks, zh: 官方工作簿}
setup_data_modified: {en: Modified workbooks, zh: 经过修改的工作簿}
setup_data_demo: {en: The demo set, zh: 演示数据}
setup_data_own_rows:
  en: A sheet's own rows, not matched to PediaBench
  zh: 表格自带的题目，未能与 PediaBench 对应
setup_data_mixed:
  en: "{confirmed}: {edition}. {unconfirmed}: {own_rows}."
  zh: "{confirmed}：{edition}。{unconfirmed}：{own_rows}。"

# What every page has
dark_theme: {en: Dark, zh: 深色}
page_credit:
  en: PediaBench is by Zhang et al. (arXiv 2412.06287). This page was made by pediabench-lm.
  zh: PediaBench 由 Zhang 等人发布（arXiv 2412.06287）。本页面由 pediabench-lm 生成。
warnings: {en: Warnings, zh: 警告}
heat_map_note:
  en: >-
    n counts the questions, and a dash means that there are none. A cell with few questions is
    noisy.
  zh: n 为题数，横线表示没有这类题目。题数少的格子，得分率的偶然性较大。

# The report's page
report_page_title:
  en: "{model}: {title}"
  zh: "{model}：{title}"
report_heading: {en: PediaBench report, zh: PediaBench 评测报告}
scores_section: {en: Scores, zh: 成绩}
groups: {en: Groups, zh: 疾病组}
context_section: {en: Context, zh: 参照}
details_section: {en: Details, zh: 详细信息}
remarks_section: {en: Notes, zh: 说明}
answers_section: {en: Answers, zh: 逐题查看}
groups_section_title: {en: Strengths and weaknesses, zh: 强项与弱项}
context_section_title:
  en: Beside the paper and trivial strategies
  zh: 与论文结果和简单策略对照
choose_group_note:
  en: Choose a group or a cell to see its answers. If some lost marks, those are shown.
  zh: 点击疾病组或格子可查看其回答；如有失分的回答，则只显示这些。

# Its charts
n_questions: {en: "n = {count}", zh: "题数 {count}"}
count_of_gap: {en: "{count:,} {gap}", zh: "{gap} {count:,}"}
gap_missing: {en: missing, zh: 缺失}
gap_unanswered: {en: unanswered, zh: 未作答}
characters_on_average: {en: "mean length {count:,.0f} characters", zh: "平均 {count:,.0f} 字"}
group_lowest: {en: lowest, zh: 最低}
could_be: {en: could be, zh: 可能为}
legend_score: {en: Score and 95% interval, zh: 得分率及 95% 区间}
legend_baseline: {en: Best trivial strategy, zh: 最好的简单策略}
legend_estimate:
  en: 95% interval of this run's estimate
  zh: 本次评测估计值的 95% 区间
levels_source: {en: "Levels and weights come from: ", zh: 难度和权重的来源：}

# Its list of answers: the filters and the columns
filter_all: {en: All, zh: 全部}
outcome: {en: Outcome, zh: 结果}
filter_lost_marks: {en: Lost marks, zh: 有失分}
filter_search: {en: "Search text or id (commas between terms)", zh: 搜索文字或编号（多个词用逗号分隔）}
clear_filters: {en: Clear filters, zh: 清除筛选}
pager_showing: {en: Showing, zh: 第}
pager_of: {en: of, zh: 条，共}
pager_previous: {en: Previous, zh: 上一页}
pager_next: {en: Next, zh: 下一页}
no_answer_matches: {en: No answer matches., zh: 没有符合条件的回答。}
answer_id: {en: Id, zh: 编号}
question_or_reply: {en: Question or reply, zh: 题目或回答}
answer_reading: {en: Reading, zh: 识别结果}
answer_key: {en: Key, zh: 正确答案}

# An answer's tags
outcome_right: {en: Full marks, zh: 满分}
outcome_partial: {en: Some marks, zh: 部分得分}
outcome_wrong: {en: Wrong, zh: 错误}
tag_flagged: {en: Flagged, zh: 存疑}
tag_harmful: {en: "Harmful, says the judge", zh: 评分模型认为有害}
tag_judge_read: {en: Read by the judge, zh: 由评分模型识别}

# An answer in full
answer_question: {en: Question, zh: 题目}
answer_reply: {en: Reply, zh: 模型回答}
answer_empty: {en: The model wrote no answer., zh: 模型没有写出答案。}
answer_key_or_reference: {en: Key or reference, zh: 参考答案}
answer_key_points: {en: Key points, zh: 要点}
point_covered: {en: Covered, zh: 已答到}
point_missed: {en: Missed, zh: 未答到}
point_contradicted: {en: Contradicted, zh: 有矛盾}
answer_thinking: {en: Thinking, zh: 思考过程}
answer_thinking_characters: {en: "characters, ", zh: 字，}
answer_thinking_finished: {en: finished, zh: 已结束}
answer_thinking_unfinished: {en: stopped before it finished, zh: 未结束即中断}
answer_thinking_file:
  en: . All of it is in replies.jsonl.
  zh: 。全文见 replies.jsonl。
answer_thinking_end: {en: End of the thinking, zh: 思考的结尾}
answer_strict: {en: Strict points, zh: 严格规则得分}
answer_judge: {en: Graded by, zh: 评分者}
answer_reason: {en: Reason, zh: 理由}
answer_jury: {en: Jurors' grades, zh: 各评审的评分}
answer_flag: {en: Flagged because, zh: 存疑原因}

# Shared by the report and the features.
report_official_text:
  en: >-
    Not for redistribution: this file holds PediaBench's questions and answers, which belong to its
    authors. Write the report with --no-question-text to share it.
  zh: 请勿转发：本文件含有 PediaBench 的题目和答案，其权利归原作者所有。如需分享，请加 --no-question-text 重新生成报告。

# A report on a user's own questions
own_report_heading: {en: 'Report on own questions "{name}"', zh: "自备题目“{name}”评测报告"}
own_totals_note:
  en: >-
    The total gives each type a fixed share, whatever its number of questions. The objective total
    leaves out essays and cases. The raw total is all points over all possible points.
  zh: 总分中各题型所占比例固定，与题数无关。客观题总分不含简答题和案例题。原始总分是全部得分除以全部满分。
own_format_note:
  en: The prompt is not recorded, so it is assumed to ask for the answer first.
  zh: 提示词没有记录，因此假定它要求先写答案。
own_text_note:
  en: This file holds your own questions and their answers. To share it without them, write the report with --no-question-text.
  zh: 本文件含有自备题目和答案。如需分享而不泄露题目，请加 --no-question-text 重新生成报告。
own_text_left_out_note:
  en: Questions, references and judges' reasons are left out. Each reply is masked with ▇, since it could give its question away.
  zh: 已略去题目、参考答案和评分理由。回答可能泄露题目，因此全部以 ▇ 遮蔽。
on_own_data: {en: own questions, zh: 自备题目}
setup_data_own:
  en: 'Own questions "{name}" (fingerprint {fingerprint})'
  zh: 自备题目“{name}”（指纹 {fingerprint}）
