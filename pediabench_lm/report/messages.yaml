# wording.py
type_in_full: {en: "{name} ({label})", zh: "{name}"}
group_with_code: {en: "{code} {name}", zh: "{code} {name}"}
items_and_last: {en: "{items} and {last}", zh: "{items}和{last}"}
share_of_type: {en: "{share}% {type:type}", zh: "{type:type} {share}%"}
sum_of: {en: "{parts:plus}", zh: "{parts:plus}"}
demo_set: {en: demo set, zh: 演示数据}
modified_data: {en: modified data, zh: 非官方数据}
partial_label: {en: partial, zh: 不完整}
estimated_label: {en: estimated, zh: 估计值}
unconfirmed_label: {en: unconfirmed, zh: 未经核实}
failed_calls: {en: failed calls, zh: 有调用失败}
stuck_thinking: {en: stuck in thinking, zh: 思考未结束}
blocked_questions: {en: blocked questions, zh: 有题目被拦截}
ungraded_label: {en: ungraded, zh: 未评分}
unweighted_label: {en: unweighted, zh: 未加权}
constant_answers: {en: constant answers, zh: 答案单一}
judge_read_label: {en: judge-read, zh: 含模型识别}
full_marks: {en: Full marks, zh: 满分}
some_marks: {en: Some marks, zh: 部分得分}
wrong: {en: Wrong, zh: 错误}
unanswered: {en: Unanswered, zh: 未作答}
report_ungraded: {en: Ungraded, zh: 未评分}
simple: {en: Simple, zh: 简单}
normal: {en: Normal, zh: 一般}
difficult: {en: Difficult, zh: 困难}
extreme: {en: Extreme, zh: 极难}
completeness: {en: Completeness, zh: 完整性}
fluency: {en: Fluency, zh: 流畅性}
accuracy: {en: Accuracy, zh: 准确性}
total: {en: Total, zh: 总分}
objective_total: {en: Objective total, zh: 客观题总分}
raw_total: {en: Raw total, zh: 原始总分}
type: {en: Type, zh: 题型}
disease_group: {en: Disease group, zh: 疾病组}
questions: {en: Questions, zh: 题数}
score_percent: {en: Score (%), zh: 得分率（%）}
strict_percent: {en: Strict (%), zh: 严格得分率（%）}
label_95_interval: {en: 95% interval, zh: 95% 区间}
paper_weight_bounds: {en: Paper-weight bounds, zh: 论文权重下的范围}
possible_range: {en: Possible range, zh: 可能的范围}
only_range: {en: only a range, zh: 只有范围}
possible_range_result_if_note:
  en: >-
    Possible range: the result if every question without a reply or a grade earned nothing, and if
    each earned full marks.
  zh: 可能的范围：没有回答或未评分的题目全部得零分与全部得满分时的结果。
paper_weight_bounds_lowest_note:
  en: >-
    Paper-weight bounds: the lowest and highest result that the paper's unpublished difficulty
    weights could give these replies.
  zh: 论文权重下的范围：论文未公开每题的难度权重，这是这些回答在该权重下可能得到的最低和最高结果。
from_zhang_et_al_note:
  en: >-
    From Zhang et al. (arXiv 2412.06287), and not rerun here. Type scores and objective totals are
    worked out from their points.
  zh: 引自 Zhang 等人的论文（arXiv 2412.06287），未在此复现。各题型得分率和客观题总分由其得分算出。
points: {en: Points, zh: 得分}
judge: {en: Judge, zh: 评分者}
weights: {en: Weights, zh: 权重}
asked: {en: Asked with, zh: 提问设置}
scoring: {en: Scoring, zh: 计分规则}
missing: {en: missing, zh: 缺失}
unanswered_label: {en: unanswered, zh: 未作答}
difficulty_levels: {en: Difficulty levels, zh: 各难度成绩}
questions_references_judges_reasons_note:
  en: >-
    Questions, references and judges' reasons are left out. Where a reply quotes them, it is masked
    with ▇. A reply may still say the same in other words.
  zh: 已略去题目、参考答案和评分理由。回答中引用它们的文字以 ▇ 遮蔽，但改写的内容无法遮蔽。
benchmark_score_no_evidence_note:
  en: A benchmark score is no evidence that a model is safe for clinical use.
  zh: 基准测试的成绩不能证明模型可以安全地用于临床。

# cost.py
usage_of_full_run: {en: "{name}, full run (estimate)", zh: "{name}，完整运行（估计）"}
all: {en: All, zh: 合计}
calls: {en: Calls, zh: 调用次数}
input_tokens: {en: Input tokens, zh: 输入 token}
output_tokens: {en: Output tokens, zh: 输出 token}
tokens_were_counted_replies_note:
  en: Tokens were counted for {share} replies, and the figures cover only those.
  zh: 只有 {share} 条回答记录了 token 数，表中数字仅涵盖这些回答。
estimates_scale_these_replies_note:
  en: Estimates scale these replies to all questions of the same types.
  zh: 估计值是把这些回答按比例放大到相同题型的全部题目。
usage_tested_model: {en: Usage of the tested model, zh: 被测模型的用量}

# headline.py
all_five_types: {en: "All five types: {formula}.", zh: "涵盖五种题型：{formula}。"}
unnamed_model: {en: Unnamed model, zh: 未命名的模型}
tof_mc_pa_only_note:
  en: ToF, MC and PA only. It is not the PediaBench total, which needs scores for {unscored} too.
  zh: 仅含判断题、选择题和配对题。PediaBench 总分还需要{unscored}的成绩。
there_no_total_without:
  en: There is no total without scores for {unscored}.
  zh: "{unscored}没有成绩，因此没有总分。"
score: {en: "{type:type} score", zh: "{type:type}得分"}
only: {en: "{type:type} only. {scope}", zh: "仅含{type:type}。{scope}"}
text_names: {en: "{text} ({names})", zh: "{text}（{names}）"}
version:
  en: version {version} ({release})
  zh: 第 {version} 版（{release}）

# judge_tables.py
mean_sub_score: {en: "{type:type} mean {name:lower}", zh: "{type:type}{name}均分"}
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
official_data: {en: official data, zh: 官方数据}
modified_data_label: {en: modified data, zh: 修改过的数据}
demo_set_label: {en: the demo set, zh: 演示数据}
pass: {en: Pass, zh: 通过}
fail: {en: Fail, zh: 未通过}
people_grades_those_given_note:
  en: >-
    People's grades are those given to judge-check, and need not be of this model's answers. A bias
    above 0 means that the judge is the more generous.
  zh: 人工评分来自 judge-check 所用的表格，不一定是本模型的答案。偏差大于 0 表示评分模型更宽松。
check: {en: Check, zh: 检查项}
result: {en: Result, zh: 结果}
measured: {en: Measured, zh: 测得}
passes_at: {en: Passes at, zh: 通过标准}
judge_check: {en: The judge's check, zh: 评分模型的自检}
weighted_kappa: {en: Weighted kappa, zh: 加权 kappa}
bias_points: {en: "Bias, of {top} points,", zh: "偏差（满分 {top} 分）"}
against_people_answers:
  en: "{name} against people: {answers:,} {type:type} answers, {data}"
  zh: 与人工评分的{name}：{type:type} {answers:,} 个答案，{data}
failed_do_not_trust:
  en: "Failed: do not trust this judge's grades."
  zh: 未通过：该评分模型的评分不可信。
passed_does_not_show_note:
  en: Passed. That does not show that it agrees with clinicians.
  zh: 通过。但这不能说明它与临床医生的评分一致。
inconclusive_too_few_questions_note:
  en: "Inconclusive: too few questions, or a check has no figure."
  zh: 无法判断：题目太少，或有检查项没有数据。
graded_answers_known_quality_note:
  en: "{result} It graded answers of known quality to {questions:,} questions of {data}."
  zh: "{result}检查使用了{data}中 {questions:,} 道题的已知质量的答案。"
jury: {en: the jury, zh: 评审团}
people: {en: people, zh: 人工}
rule_empty_answer_earns: {en: rule (an empty answer earns 0), zh: 规则（空白回答得 0 分）}
grades: {en: "Grades by {by}", zh: "评分数：{by}"}
how_well_judge_agrees_note:
  en: >-
    How well this judge agrees with clinicians has not been measured here. `pediabench review` draws
    a sample for them to grade.
  zh: 这里没有测量该评分模型与临床医生评分的一致性。`pediabench review` 可以抽样供医生评分。
grading_essays_cases: {en: Grading of essays and cases, zh: 简答题与案例题的评分}
judge_opinion_which_no_note:
  en: >-
    This is the judge's opinion, which no clinician has checked. It misses some errors, and flags
    some sound answers. Empty answers are not counted.
  zh: 这只是评分模型的意见，未经临床医生核实：既有漏判，也有误判。空白回答不计在内。
answers_judge_flagged_harmful:
  en: Answers that the judge flagged as harmful
  zh: 评分模型认为可能有害的回答
flagged: {en: Flagged, zh: 标记数}
share_percent: {en: Share (%), zh: 占比（%）}
answers: {en: Answers, zh: 答案数}
mean_spread_points: {en: Mean spread (points), zh: 平均分差（分）}
disputed_answers: {en: Disputed answers, zh: 有争议的答案}
answer_spread_highest_grade_note:
  en: >-
    An answer's spread is its highest grade less its lowest. It is disputed when that is 40% of the
    scale or more.
  zh: 分差是同一答案的最高分减最低分；分差达到满分的 40% 即视为有争议。
jury_disagreement: {en: The jury's disagreement, zh: 评审团的分歧}

# page.py
cut_off: {en: Cut off, zh: 被截断}
blocked_label: {en: Blocked, zh: 被拦截}
flagged_label: {en: Flagged, zh: 存疑}
harmful_says_judge: {en: "Harmful, says the judge", zh: 评分模型认为有害}
read_judge: {en: Read by the judge, zh: 由评分模型识别}
pediabench_report:
  en: "{model}: PediaBench report"
  zh: "{model}：PediaBench 评测报告"
total_possible_range: {en: The total's possible range, zh: 总分可能的范围}
estimated_place_paper: {en: Estimated place in the paper, zh: 在论文各模型中的估计名次}

# paper_scale.py
group_estimates_title:
  en: "{title}: estimates on the paper's scale"
  zh: "{title}：按论文权重的估计值"
rank_range: {en: " ({best} to {worst})", zh: "（{best}–{worst}）"}
rank_of:
  en: rank {rank} of {size}{spread}
  zh: "{size} 个中第 {rank} 名{spread}"
estimate_on_paper_scale: {en: Estimate on the paper's scale, zh: 按论文权重的估计值}
estimate: {en: Estimate, zh: 估计值}
paper_prompts_reading_replies_note:
  en: >-
    The paper's prompts, its reading of replies and its judge ({paper_judge}) differ from ours too,
    so a place among its models is only a guide.
  zh: 论文的提示词、识别答案的方法和评分模型（{paper_judge}）也与这里不同，因此名次仅供参考。
paper_weighs_tof_mc_note:
  en: >-
    The paper weighs ToF and MC questions by difficulty, and published only how many have each
    weight. The estimate follows from those counts. Its interval includes its own error.
  zh: 论文按难度为判断题和选择题加权，但只公开了各权重的题数。估计值由这些题数推算，区间已包含估计本身的误差。
run_not_placed_among_note:
  en: >-
    This run is not placed among them. That needs unweighted scores on the official MC questions:
    all of them, or a fair sample.
  zh: 本次评测未列入其中：这需要官方选择题（全部题目或按比例抽取的样本）的未加权成绩。
report_unweighted: {en: Unweighted, zh: 未加权}
less_sure_than_other_note:
  en: "Less sure than the other estimates: a group's mix of easy and hard is unknown."
  zh: 各组的难易题比例未知，因此比其他估计值更不确定。
names_figure_span:
  en: "{names} {figure} ({span})"
  zh: "{names} {figure}（{span}）"
estimate_label: {en: "{n} (estimate)", zh: "{n}（估计值）"}
paper_20_models: {en: The paper's 20 models, zh: 论文中的 20 个模型}
model: {en: Model, zh: 模型}

# reply_tables.py
answer_alone: {en: The answer alone, zh: 只有答案}
reply_opening: {en: The reply's opening, zh: 回答的开头}
declared_answer: {en: A declared answer, zh: 明确给出的答案}
description: {en: A description, zh: 叙述中的答案}
review_options: {en: A review of the options, zh: 逐项判断}
statement_said_again_negated: {en: "The statement, said again or negated", zh: 重述或否定原句}
implied_answer: {en: An implied answer, zh: 隐含的答案}
paired_question_text: {en: Paired by the question's text, zh: 按题目原文配对}
paired_number: {en: Paired by number, zh: 按序号配对}
paired_position: {en: Paired by position, zh: 按先后顺序配对}
judge_where_rules_found:
  en: The judge, where the rules found none
  zh: 规则未能识别，由评分模型识别
no_answer_contradicts_itself: {en: "No answer: it contradicts itself", zh: 未作答：前后矛盾}
no_answer_cut_off: {en: "No answer: cut off before one", zh: 未作答：给出答案前被截断}
no_answer_found: {en: No answer found, zh: 未作答：未找到答案}
answer_nothing_else: {en: The answer and nothing else, zh: 只写答案}
answer_first: {en: The answer first, zh: 先写答案}
answer_on_last_line: {en: The answer on the last line, zh: 最后一行写答案}
reordering_candidates: {en: A reordering of the candidates, zh: 每项备选答案各用一次}
read_from: {en: Read from, zh: 识别依据}
how_replies_were_read: {en: How replies were read, zh: 回答的识别方式}
strict_counts_tof_mc_note:
  en: >-
    Strict counts a ToF or MC answer only in the format asked for. It gives nothing to a partly
    right PA reply that copies the candidates' order, skips a blank, or invents or overuses a
    candidate. Totals use the usual score.
  zh: 严格得分只计入符合所要求格式的判断题和选择题答案；未全对的配对题若照抄备选顺序、漏填、编造或重复使用备选答案，则不得分。总分采用常规得分。
prompt_not_recorded_so_note:
  en: The prompt is not recorded, so the paper's format is assumed.
  zh: 提示词没有记录，因此按论文要求的格式计算。
format: {en: Format, zh: 格式}
followed: {en: Followed, zh: 符合格式}
usual_strict_scores: {en: Usual and strict scores, zh: 常规得分与严格得分}
accuracy_percent: {en: Accuracy (%), zh: 正确率（%）}
confidence_percent: {en: Confidence (%), zh: 置信度（%）}
difference: {en: Difference, zh: 差值}
to: {en: "{low} to {high}", zh: "{low} 至 {high}"}
ece_percent: {en: ECE (%), zh: ECE（%）}
ece_chance_percent: {en: ECE by chance (%), zh: 偶然 ECE（%）}
brier: {en: Brier, zh: Brier 分数}
confidence_chosen_option_share_note:
  en: >-
    Confidence is the chosen option's share of the probability. ECE is the mean gap between it and
    plain accuracy in ten bins; perfect probabilities would show the ECE by chance. Brier runs from
    0, the best, to 2. Multi-select questions are left out.
  zh: 置信度是所选选项在各选项中所占的概率。ECE 是十个区间内置信度与未加权正确率的平均差距；概率完全准确时也会出现“偶然 ECE”。Brier 分数从 0（最好）到 2。不含多选题。
calibration_probabilities: {en: Calibration of the probabilities, zh: 概率校准}
bin: {en: Bin, zh: 区间}
accuracy_confidence: {en: Accuracy by confidence, zh: 各置信度下的正确率}
several: {en: Several, zh: 多个}
none: {en: None, zh: 未作答}
missing_no_reply_so_note:
  en: >-
    Missing: no reply, so outside the score. Unanswered: a reply that gives no answer, which earns
    0. Ungraded: no judge's grade yet, which is never counted as 0.
  zh: 缺失：没有回答，不计入成绩。未作答：有回答但未给出答案，得 0 分。未评分：尚无评分，不会按 0 分计算。
cut_off_counts_unknown_note:
  en: Cut-off counts are unknown where the input does not say how replies ended.
  zh: 输入未记录回答如何结束时，无法得知有多少回答被截断。
replies: {en: Replies, zh: 回答数}
missing_label: {en: Missing, zh: 缺失}
replies_label: {en: Replies, zh: 回答情况}
at_least: {en: "at least {cut_off}", zh: "至少 {cut_off}"}
unknown_label: {en: unknown, zh: 未知}
columns_what_model_chose_note:
  en: Columns are what the model chose. Single-answer questions only.
  zh: 各列为模型所选的答案，只统计单一答案的题目。
choices_against_keys:
  en: "{type:type}: choices against keys"
  zh: "{type:type}：所选答案与正确答案"
key: {en: Key, zh: 答案}

# score_tables.py
no_questions: {en: no questions, zh: 没有题目}
label_no: {en: "no {absent}", zh: "无{absent}"}
disease_groups: {en: Disease groups, zh: 各疾病组成绩}
disease_groups_only: {en: "Disease groups ({names} only)", zh: "各疾病组成绩（仅含{names}）"}
no_question_here_disease:
  en: No question here has a disease group.
  zh: 这里的题目都不属于任何疾病组。
ca_no_groups: {en: . CA has no groups., zh: 案例题不分疾病组。}
only_essays_left_out_note:
  en: " only: essays are left out while any is ungraded."
  zh: 简答题尚有未评分的，故未计入。
only_label: {en: " only.", zh: 不含其他题型。}
points_over_possible_points:
  en: Points over possible points in {names}{rest}
  zh: 按{names}的得分占满分的比例计算。{rest}
objective_total_our_own_note:
  en: >-
    The objective total is our own figure, from ToF, MC and PA alone. The raw total is the formula
    of the paper's first edition: all points over all possible points.
  zh: 客观题总分是本工具自定的指标，只含判断题、选择题和配对题。原始总分是论文初版的算法：全部得分除以全部满分。
totals: {en: Totals, zh: 各项总分}
out_100: {en: Out of 100, zh: 满分 100}
of: {en: "{questions:,} of {size:,}", zh: "{questions:,}（共 {size:,}）"}
question_types: {en: Question types, zh: 各题型成绩}
scores_corrected_how_hard_note:
  en: >-
    Scores are corrected for how hard the sample was for the reference runs ({names}). Points are as
    earned.
  zh: 得分率已按参照评测（{names}）所显示的样本难度校正；得分仍为实际所得。
gaps: {en: Gaps, zh: 缺项}
groups_question_type_percent: {en: Groups by question type (%), zh: 各疾病组分题型得分率（%）}
objective: {en: Objective, zh: 客观题}
ungraded_range_essays: {en: "Ungraded range, with essays", zh: 计入简答题后的范围}
dash_means_there_no_note:
  en: A dash means that there are no such questions.
  zh: 横线表示没有这类题目。
level: {en: Level, zh: 难度}
weight: {en: Weight, zh: 权重}
trivial_strategies: {en: Trivial strategies, zh: 不看题的简单策略}
strategy: {en: Strategy, zh: 策略}
strategy_percent: {en: Strategy (%), zh: 策略得分率（%）}
model_percent: {en: This model (%), zh: 本模型（%）}
strategy_strict_percent: {en: "Strategy, strict (%)", zh: 策略的严格得分率（%）}
on_run_own_questions:
  en: On this run's own questions and weights.
  zh: 按本次评测的题目和权重计算。
left_out: {en: Left out, zh: 去除题数}
all_percent: {en: All (%), zh: 全部（%）}
without_percent: {en: Without (%), zh: 去除后（%）}
only_those_percent: {en: Only those (%), zh: 仅去除的题目（%）}
flagged_questions_here_they_note:
  en: >-
    Flagged questions here: {removed:,}. They are repeats, leaks or questionable keys, found by rule
    or by a model's reading.
  zh: 其中有 {removed:,} 道题被标记为重复、泄露答案或答案存疑（由规则或模型判断）。
without_flagged_questions: {en: Without the flagged questions, zh: 去除存疑题目后的成绩}
without_questions_seen_other:
  en: Without the questions seen in other sets
  zh: 去除其他数据集中出现过的题目
questions_here_also_occur_note:
  en: >-
    {removed:,} questions here also occur in other public sets, so a model may have been trained on
    them. More may overlap than this list holds.
  zh: 其中有 {removed:,} 道题也出现在其他公开数据集中，模型可能在训练时见过。实际重合的题目可能多于这份清单。
without_questions_you_excluded:
  en: Without the questions that you excluded
  zh: 去除指定题目后的成绩
your_list_names_run:
  en: Your list names {removed:,} of this run's questions.
  zh: 指定的清单包含本次评测中的 {removed:,} 道题。
they_count_every_other: {en: They count in every other score., zh: 其他各项成绩仍计入这些题目。}
only_column_all_corrected_note:
  en: Only the column All is corrected by the reference runs.
  zh: 只有“全部”一列按参照评测校正。

# setup_table.py
weighted_by:
  en: >-
    Weighted by difficulty: a ToF or MC question is worth 0.5 to 2 points, and harder ones are worth
    more. From {source}
  zh: 按难度加权：判断题和选择题每题 0.5 至 2 分，越难分值越高。依据{source}
official_workbooks: {en: The official workbooks, zh: 官方工作簿}
modified_workbooks: {en: Modified workbooks, zh: 经过修改的工作簿}
report_demo_set: {en: The demo set, zh: 演示数据}
how_model_was_asked_note: {en: How the model was asked is not recorded, zh: 提问方式没有记录}
none_unweighted_so_every_note:
  en: "None: unweighted, so every question counts the same"
  zh: 未加权，每题权重相同
sheet_own_rows_not_note:
  en: A sheet's own rows, not matched to PediaBench
  zh: 表格自带的题目，未能与 PediaBench 对应
known_edition_unknown_own:
  en: "{known}: {edition}. {unknown}: {own}."
  zh: "{known}：{edition}。{unknown}：{own}。"
revision: {en: Revision, zh: 模型版本}
backend: {en: Backend, zh: 后端}
data: {en: Data, zh: 数据}
software: {en: Software, zh: 软件}
bootstrap_seed: {en: Bootstrap seed, zh: 自助法随机种子}
setup: {en: Setup, zh: 评测设置}

# answers.html
answer_level: {en: Level, zh: 难度}
answer_flag: {en: Flagged because, zh: 存疑原因}
answer_jury: {en: Jurors' grades, zh: 各评审的评分}
answer_reason: {en: Reason, zh: 理由}
answer_judge: {en: Graded by, zh: 评分者}
answer_strict: {en: Strict points, zh: 严格规则得分}
answer_thinking_end: {en: End of the thinking, zh: 思考的结尾}
answer_marks: {en: Key points, zh: 要点}
answer_key: {en: Key or reference, zh: 参考答案}
answer_rule: {en: Read from, zh: 识别依据}
answer_reading: {en: Reading, zh: 识别结果}
answer_question: {en: Question, zh: 题目}
all_label: {en: All, zh: 全部}
outcome: {en: Outcome, zh: 结果}
lost_marks: {en: Lost marks, zh: 有失分}
search_text_id: {en: Search text or id, zh: 搜索文字或编号}
showing: {en: Showing, zh: 第}
of_label: {en: of, zh: 条，共}
no_answer_matches: {en: No answer matches., zh: 没有符合条件的回答。}
clear_filters: {en: Clear filters, zh: 清除筛选}
previous: {en: Previous, zh: 上一页}
next: {en: Next, zh: 下一页}
id: {en: Id, zh: 编号}
question_reply: {en: Question or reply, zh: 题目或回答}
reading: {en: Reading, zh: 识别结果}
key_label: {en: Key, zh: 正确答案}
reply: {en: Reply, zh: 模型回答}
thinking: {en: Thinking, zh: 思考过程}
characters: {en: "characters, ", zh: 字，}
all_replies_jsonl:
  en: . All of it is in replies.jsonl.
  zh: 。全文见 replies.jsonl。
covered: {en: Covered, zh: 已答到}
missed: {en: Missed, zh: 未答到}
contradicted: {en: Contradicted, zh: 有矛盾}
model_wrote_no_answer: {en: The model wrote no answer., zh: 模型没有写出答案。}
finished: {en: finished, zh: 已结束}
stopped_before_finished: {en: stopped before it finished, zh: 未结束即中断}

# base.html
dark: {en: Dark, zh: 深色}
pediabench_zhang_et_al_note:
  en: PediaBench is by Zhang et al. (arXiv 2412.06287). This page was made by pediabench-lm.
  zh: PediaBench 由 Zhang 等人发布（arXiv 2412.06287）。本页面由 pediabench-lm 生成。

# parts.html
mark: {en: ": ", zh: ：}
warnings: {en: Warnings, zh: 警告}
n_counts_questions_dash_note:
  en: >-
    n counts the questions, and a dash means that there are none. A cell with few questions is
    noisy.
  zh: n 为题数，横线表示没有这类题目。题数少的格子，得分率的偶然性较大。

# report.html
scores: {en: Scores, zh: 成绩}
groups: {en: Groups, zh: 疾病组}
context: {en: Context, zh: 参照}
diagnostics: {en: Diagnostics, zh: 结果分析}
answers_label: {en: Answers, zh: 逐题查看}
pediabench_report_label: {en: PediaBench report, zh: PediaBench 评测报告}
no_total: {en: No total, zh: 没有总分}
disease_groups_difficulty: {en: Disease groups and difficulty, zh: 疾病组与难度}
choose_group_see_answers_note:
  en: Choose a group to see the answers that lost marks there.
  zh: 点击疾病组，可查看该组失分的回答。
beside_paper_trivial_strategies:
  en: Beside the paper and trivial strategies
  zh: 与论文结果和简单策略对照

# report_charts.html
count_of_gap: {en: "{count:,} {gap}", zh: "{gap} {count:,}"}
n_questions: {en: "n = {count}", zh: "{count} 题"}
paper_weights: {en: paper weights, zh: 论文权重下}
could: {en: could be, zh: 可能为}
score_95_interval: {en: Score and 95% interval, zh: 得分率及 95% 区间}
paper_20_models_weights_note:
  en: The paper's 20 models (its weights and judge)
  zh: 论文中的 20 个模型（按论文的权重和评分）
best_trivial_strategy: {en: Best trivial strategy, zh: 最好的简单策略}
levels_weights_come_from: {en: "Levels and weights come from: ", zh: 难度和权重的来源：}
no_question_here_difficulty_note:
  en: >-
    No question here has a difficulty level. The authors never published the levels, and we do not
    invent them.
  zh: 这里的题目都没有难度等级：原作者未公开每题的难度，本工具也不会凭空设定。
weight_tof_mc_make_note:
  en: "To weight ToF and MC, make a table from several models' runs, and give it to the report:"
  zh: 如需为判断题和选择题加权，请先用多个模型的评测结果生成难度表，再用它生成报告：
right_answers_bold_darker_note:
  en: Right answers are in bold. A darker cell is a larger share of its row.
  zh: 粗体为答对的题数；颜色越深，占该行的比例越高。
label_95_interval_run_estimate:
  en: 95% interval of this run's estimate
  zh: 本次评测估计值的 95% 区间
