# Findings and warnings.
finding_one_letter:
  en: The model nearly always chooses one letter, whichever option stands there. Its MC score shows little or no knowledge.
  zh: 无论该位置上是哪个选项，模型几乎总选同一个字母。它的选择题成绩很难反映知识。
finding_memorised_letters:
  en: The MC score drops when the options move, and the model still chooses the key's old letter. That suggests memorised questions, and does not prove it.
  zh: 选项换位后选择题成绩下降，而模型仍选原答案的字母。这提示模型可能背过这些题，但不能证明这一点。
finding_position:
  en: When the options move, the model keeps its letter more often than its option. Its MC answers depend more on position than on content.
  zh: 选项换位后，模型保持原字母的次数多于保持原选项的次数。它的选择题答案更多取决于位置，而非内容。
finding_knowledge:
  en: With the options moved, the model still beats the trivial strategies. It may know those answers, or may have memorised their text.
  zh: 选项换位后，模型仍胜过各种简单策略。它可能掌握了这些知识，也可能背过答案的文字。
finding_guessable:
  en: Without the stems, the model beats the trivial strategies. It may have memorised these questions, but a model that knows medicine can also tell likely options from unlikely ones.
  zh: 去掉题干后，模型仍胜过各种简单策略。它可能背过这些题，但懂医学的模型也能只凭选项判断哪个更合理。
no_finding:
  en: These replies show neither knowledge nor a habit at the 5% level. A larger sample may.
  zh: 在 5% 的显著性水平上，这些回答既未显示出知识，也未显示出答题习惯。加大样本或许可以。
robustness_incomplete:
  en: The robustness checks lack at least {count:,} of their replies, so a check has wider intervals or no figures. Repeat the `pediabench robustness` command.
  zh: 稳健性检验至少缺少 {count:,} 个回答，相应检验的区间已加宽，或不给出数字。请重新运行 `pediabench robustness` 命令。
robustness_stuck:
  en: "Some robustness checks have no figures, since too many replies never left their thinking. {remedy}"
  zh: 过多的回答停留在思考中，因此部分稳健性检验不给出数字。{remedy}
robustness_warning:
  en: "In the robustness checks: {warning}"
  zh: 稳健性检验中：{warning}

# The report's tables.
robustness_lost_replies:
  en: "{check}: of {replies:,} replies, {unanswered:,} gave no answer and {cut_off:,} were cut off."
  zh: "{check}：{replies:,} 个回答中，{unanswered:,} 个未作答，{cut_off:,} 个被截断。"
robustness_paired_note:
  en: >-
    Each row sets the same questions against their usual form, by plain accuracy. A difference whose
    interval holds 0 is not significant. A reply in which the rules find no answer counts as wrong.
    Length is the median reply's, in characters.
  zh: 每行都与同一批题目的通常问法相比，按未加权的正确率计算。区间包含 0 的差值不显著。规则未能识别出答案的回答按答错计。长度是回答字符数的中位数。
robustness_terms_note:
  en: >-
    Trivial is the best of guessing, always C and the longest option. The old key is the letter that
    the answer had before it moved, and chance allows for the letters that the model likes.
  zh: 简单策略取随机猜测、全选 C 和选最长选项中最好的一种。原答案的字母指换位之前正确答案的字母；偶然水平已考虑模型对字母的偏好。
robustness_limits_note:
  en: >-
    These checks cannot prove that a model was trained on the questions, or that it was not. A model
    that memorised the answers' text passes them as one that knows the answers.
  zh: 这些检验不能证明模型用这些题目训练过，也不能证明没有。背下答案文字的模型与真正掌握知识的模型，在这里的表现相同。
robustness_rotated: {en: Options rotated, zh: 选项轮换}
robustness_no_stem: {en: Options without the stem, zh: 只给选项，不给题干}
robustness_prompt: {en: "Prompt: {name}", zh: "提示词：{name}"}
robustness_repeats: {en: "Repeats ({times})", zh: "重复提问（{times} 次）"}
robustness_asked_with: {en: Asked with, zh: 问法}
robustness_usual: {en: Usual (%), zh: 通常（%）}
robustness_here: {en: Here (%), zh: 此问法（%）}
robustness_length: {en: Length, zh: 长度}
robustness_usage_note:
  en: These checks added {count} replies, which count in no other score and in no usage.
  zh: 这些检验另有 {count} 个回答，不计入其他任何成绩和用量。
robustness_title: {en: Robustness, zh: 稳健性}
robustness_measure: {en: Measure, zh: 指标}
robustness_against: {en: Against (%), zh: 对照（%）}
robustness_top_letter:
  en: The commonest letter in all orders is {letter}, in {share}% of answers.
  zh: 在所有选项顺序中，最常选的字母是 {letter}，占答案的 {share}%。
robustness_signs_title: {en: Knowledge or habit, zh: 知识还是习惯}
robustness_every_order: {en: Right in every order, zh: 在每种顺序下都答对}
robustness_rotated_vs_trivial: {en: Right when rotated vs. trivial, zh: 轮换后答对，对照最佳简单策略}
robustness_same_letter: {en: Same letter vs. same option, zh: 仍选原字母，对照仍选原选项}
robustness_old_key: {en: Errors on the old key vs. chance, zh: 错选原答案的字母，对照偶然水平}
robustness_no_stem_vs_trivial: {en: Right with no stem vs. trivial, zh: 无题干时答对，对照最佳简单策略}
robustness_every_repeat: {en: Right in every repeat, zh: 每次重复都答对}
robustness_same_answer: {en: Same answer in every repeat, zh: 每次重复答案相同}
robustness_unfinished: {en: ", unfinished", zh: ，未完成}
robustness_on_sample:
  en: "{name}, on {sample:,} MC questions{state}"
  zh: "{name}（{sample:,} 道选择题{state}）"
