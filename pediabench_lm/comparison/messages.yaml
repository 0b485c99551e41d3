# Caveats and notes beside the runs' scores
text_with_labels: {en: "{text} [{labels}]", zh: "{text}（{labels}）"}
comparable_set: {en: "set {number}", zh: "对比集 {number}"}
sentences_for_runs:
  en: "For {names}: {sentences:sentences}"
  zh: 对于 {names}：{sentences:sentences}
weights_sentence: {en: "Weights: {source}.", zh: "权重：{source}。"}
judge_sentence: {en: "Judge: {judge}.", zh: "评分者：{judge}。"}
not_comparable: {en: not comparable, zh: 不可比}
sets_not_comparable: {en: sets not comparable, zh: 对比集之间不可比}
sets_differ_note:
  en: "Not comparable: runs of different sets differ, or may differ, in: {conditions}."
  zh: 不可比：不同对比集的评测在以下方面不同或可能不同：{conditions}。
not_comparable_with_baseline:
  en: "NOT COMPARABLE with {baseline}: {names}. {flag}"
  zh: 与 {baseline} 不可比：{names}。{flag}

# How the systems under test differ
change: {en: "{after} instead of {before}", zh: "{after}（对照为 {before}）"}
change_not_recorded: {en: not recorded for either, zh: 两者均未记录}
change_not_stored: {en: "not stored ({names})", zh: "未保存（{names}）"}
change_private: {en: "different, and private", zh: 不同，取值不公开}
changes: {en: "{changes:semicolons}", zh: "{changes:semicolons}"}
changes_title: {en: "How the systems differ from {baseline}", zh: "各系统与 {baseline} 的不同之处"}
changes_note:
  en: "How {names} differed from {baseline} – {changes:semicolons}."
  zh: "{names} 与 {baseline} 的不同之处：{changes:semicolons}。"
changes_meaning_note:
  en: A verdict is on the whole system. It does not say which of these made the difference.
  zh: 结论针对整个系统，不能说明差异由其中哪一项造成。

# The verdicts
verdicts_title:
  en: "{measure}, and its gain over {baseline}"
  zh: "{measure}及其相对 {baseline} 的增益"
compared_run: {en: Run, zh: 评测}
gain: {en: Gain, zh: 增益}
is_baseline: {en: baseline, zh: 基线}
nothing_shared: {en: no shared score, zh: 无共有成绩}

# The results table
results_gain_note:
  en: >-
    Gain: {measure} minus that of {baseline}, on the same questions, with its 95% interval and p
    (paired bootstrap).
  zh: 增益：在相同题目上，{measure}减去 {baseline} 的成绩，附 95% 区间及 p 值（配对自助法）。
results_title:
  en: PediaBench scores out of 100, with 95% intervals
  zh: PediaBench 成绩（满分 100）及 95% 区间
results_ties_note:
  en: >-
    Bold: the highest among comparable runs. †: tied with it, that is, not significantly lower
    (paired bootstrap, p < 0.05, with Holm's correction among the types). With few questions, even a
    large gap can be a tie.
  zh: 粗体：可比的评测中最高。†：与最高者并列，即未显著更低（配对自助法，p < 0.05，各题型之间做 Holm 校正）。题数很少时，差距再大也可能并列。
results_objective_note:
  en: The objective total covers ToF, MC and PA alone, and is not the PediaBench total.
  zh: 客观题总分只含判断题、选择题和配对题，不是 PediaBench 总分。
results_measured: {en: Measured here, zh: 本次实测}
results_estimated: {en: Estimates on the paper's scale, zh: 按论文权重的估计值}
results_reported:
  en: Reported in the paper, with its weights
  zh: 论文报告的成绩（按论文的权重）
results_not_placed_note:
  en: >-
    Not comparable with the paper's models, and no estimate on their scale can be given. That needs
    unweighted scores on the official MC questions: all of them or a fair sample of 100 or more, with
    an accuracy above chance.
  zh: 与论文中的模型不可比，也无法按论文权重估计：这需要官方选择题（全部题目，或按比例抽取至少 100 题）的未加权成绩，且正确率高于随机水平。
results_use_estimates_note:
  en: Compare the paper's models with the estimates, and not with the measured scores.
  zh: 与论文中的模型比较时，请使用估计值，而非实测成绩。

# Differences between two runs
differences_title: {en: "{second} minus {first}", zh: "{second} 减去 {first}"}
differences_method_note:
  en: >-
    Differences are paired, in points out of 100, over the questions that both runs have graded. A
    run is called higher or lower at p < 0.05, after Holm's correction among the types and among the
    groups. Each pair is tested by itself. "Not significant" means that these questions cannot tell
    the two apart, not that they are equal.
  zh: 差值按两次评测都已评分的题目配对计算，满分 100。在各题型之间、各组之间分别做 Holm 校正后，p < 0.05 才称为更高或更低。每两次评测单独检验。“不显著”是指这些题目无法区分两者，并非两者相等。
difference_verdict: {en: Verdict, zh: 结论}
difference_higher: {en: higher, zh: 更高}
difference_lower: {en: lower, zh: 更低}
difference_not_significant: {en: not significant, zh: 不显著}
nothing_in_common:
  en: No graded question is in both runs.
  zh: 两次评测没有共同的已评分题目。
group_differences_note:
  en: The groups' differences cover {types}.
  zh: 各组的差值涵盖{types}。
points_differ_on:
  en: "Questions on which their points differ: {count:,}{ids}."
  zh: 得分不同的题目：{count:,} 道{ids}。
in_brackets: {en: " ({text})", zh: "（{text}）"}

# The methods paragraph
methods_title: {en: Methods, zh: 方法}
methods_paragraph: {en: "{sentences:sentences}", zh: "{sentences:sentences}"}
model_names: {en: "{others} and {last}", zh: "{others}、{last}"}
methods_opening:
  en: >-
    We evaluated {names} on PediaBench (Zhang et al., arXiv 2412.06287), a Chinese pediatric
    benchmark, with pediabench-lm {release}.
  zh: 我们用 pediabench-lm {release} 在中文儿科基准 PediaBench（Zhang 等，arXiv 2412.06287）上评测了 {names}。
methods_opening_demo:
  en: We evaluated {names} on the model-written demo set of pediabench-lm {release}.
  zh: 我们在 pediabench-lm {release} 的演示数据（题目由模型编写）上评测了 {names}。
methods_questions:
  en: We used {questions} {types} questions.
  zh: 题目为{types}，{questions}。
methods_type: {en: "{name:lower} ({label})", zh: "{name}"}
methods_all: {en: "all {count:,}", zh: "共 {count:,} 道"}
methods_some: {en: "{count:,} of the {size:,}", zh: "取 {size:,} 道中的 {count:,} 道"}
methods_sample:
  en: a stratified sample of {count:,} of the {size:,}
  zh: 从 {size:,} 道中分层抽取 {count:,} 道
methods_asked: {en: "Prompts were {how}.", zh: "提问采用{how}。"}
methods_zero_shot: {en: zero-shot, zh: 零样本提示}
methods_few_shot: {en: "{count}-shot", zh: " {count} 个示例"}
methods_chat_template: {en: in the chat template, zh: 对话模板}
methods_greedy: {en: with greedy decoding, zh: 贪心解码}
methods_temperature: {en: "with sampling at temperature {value}", zh: "温度为 {value} 的采样"}
methods_thinking: {en: with thinking switched on, zh: 思考模式}
methods_likelihood: {en: with options scored by likelihood, zh: 按似然度选择答案的方式}
methods_scoring:
  en: Objective answers were read by rule, and a reply without one earned 0.
  zh: 客观题的答案按规则识别，未给出答案的回答得 0 分。
methods_judge:
  en: Written answers were graded against the references by {judge}.
  zh: 主观题对照参考答案评分，评分模型为 {judge}。
methods_people:
  en: Written answers were graded by people.
  zh: 主观题由人工评分。
methods_unweighted:
  en: Unlike in the original paper, questions were not weighted by difficulty.
  zh: 与原论文不同，题目未按难度加权。
methods_weighted:
  en: Questions were weighted by difficulty, with other weights than the original paper's.
  zh: 题目按难度加权，但权重与原论文不同。
methods_figure:
  en: We report {figure}, with a 95% Bayesian bootstrap interval.
  zh: 我们报告{figure}及其 95% 贝叶斯自助法区间。
methods_total: {en: "the {name:lower} ({formula})", zh: "{name}（{formula}）"}
methods_not_the_total:
  en: It is not the original paper's total, which includes essays and cases.
  zh: 它不同于原论文的总分，后者还包含简答题和案例题。
methods_one_type: {en: "the {type:lower} score", zh: "{type}得分"}
methods_failed:
  en: "{count:,} questions got no reply, and the intervals allow for any outcome of them."
  zh: 有 {count:,} 道题没有得到回答，区间已涵盖它们的任何结果。
methods_blocked:
  en: "The provider's filter blocked {count:,} questions, which earned 0."
  zh: 服务商的内容过滤拦截了 {count:,} 道题，这些题得 0 分。
methods_tests:
  en: Differences were tested by a paired bootstrap, with Holm's correction.
  zh: 差异用配对自助法检验，并做 Holm 校正。
methods_see_table: {en: The table gives all settings., zh: 全部设置见表。}
methods_see_differences:
  en: The table gives all settings, and how the runs differ.
  zh: 全部设置及各评测之间的差异见表。
methods_settings_title: {en: Settings, zh: 设置}
methods_setting: {en: Setting, zh: 设置项}
methods_value: {en: Value, zh: 取值}
methods_runs: {en: Runs, zh: 评测}
methods_all_runs: {en: all, zh: 全部}
methods_setting_name: {en: "{name:capital}", zh: "{name}"}
methods_other_settings: {en: other settings, zh: 其他设置}
methods_bootstrap: {en: bootstrap, zh: 自助法}
methods_resamples:
  en: "{resamples:,} resamples, seed {seed}"
  zh: 重抽样 {resamples:,} 次，随机种子 {seed}
methods_notes_title: {en: To mention with the results, zh: 报告结果时应说明}
methods_sets_differ:
  en: >-
    These sets of runs are not comparable with each other: {sets:semicolons}. They differ, or may
    differ, in: {conditions}.
  zh: 以下各对比集之间不可比：{sets:semicolons}。它们在以下方面不同或可能不同：{conditions}。

# The charts
types_chart_title:
  en: PediaBench scores by question type
  zh: PediaBench 各题型成绩
groups_chart_title:
  en: PediaBench scores by disease group
  zh: PediaBench 各疾病组成绩
chart_legend:
  en: A dot is a score out of 100, and its line the 95% interval.
  zh: 圆点为得分率（满分 100），横线为 95% 区间。
chart_score: {en: Score, zh: 成绩}
some_groups_lack:
  en: "Some groups lack a type: {groups:semicolons}."
  zh: 部分组缺少题型：{groups:semicolons}。
group_lacks: {en: "{group} has {lacks}", zh: "{group} {lacks}"}

# The page
comparison_page_title: {en: PediaBench comparison, zh: PediaBench 评测对比}
results_section: {en: Results, zh: 成绩}
types_link: {en: Types, zh: 题型}
groups_link: {en: Groups, zh: 分组}
differences_link: {en: Differences, zh: 差值}
differences_section: {en: Two runs in detail, zh: 两次评测的详细对比}
choose_second: {en: Compare, zh: 比较}
choose_first: {en: with, zh: 与}

# For runs on a user's own questions. Comparison.title finds most of these by their prefix.
own_results_title: {en: "Scores out of 100, with 95% intervals", zh: 成绩（满分 100）及 95% 区间}
own_results_objective_note:
  en: The objective total leaves out essays and cases.
  zh: 客观题总分不含简答题和案例题。
own_types_chart_title: {en: Scores by question type, zh: 各题型成绩}
own_groups_chart_title: {en: Scores by group, zh: 各组成绩}
own_comparison_page_title: {en: Comparison on own questions, zh: 自备题目评测对比}
own_methods_opening:
  en: We evaluated {names} on our own questions, with pediabench-lm {release}.
  zh: 我们用 pediabench-lm {release} 在自备题目上评测了 {names}。
