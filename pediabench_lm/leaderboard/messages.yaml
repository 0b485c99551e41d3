# Warnings from packing, verifying and building.
rescored:
  en: "It was packed under scoring version {then}. Its fingerprints hold, and its replies are scored again under version {now}, so the figures may differ from its claims."
  zh: 该提交按第 {then} 版计分规则打包。其指纹校验通过，回答已按第 {now} 版重新计分，因此数值可能与提交时声明的不同。
copied_references:
  en: "Replies copy the reference word for word, so the model may have seen the data ({count:,}): {ids}."
  zh: 有 {count:,} 个回答与参考答案逐字相同，该模型可能见过这些数据：{ids}。
about_entry: {en: "{folder}: {notice}", zh: "{folder}：{notice}"}
rejected_entry:
  en: "{folder} is rejected, and is not ranked: {fault}"
  zh: "{folder} 未通过核验，不参加排名。原因：{fault}"
no_entries:
  en: There is no verified submission, so the site has no ranking.
  zh: 没有通过核验的提交，因此网站上没有排名。
holds_official_answers:
  en: "{file} holds PediaBench's answers, which belong to its authors: do not publish it."
  zh: "{file} 含有 PediaBench 的答案，其权利归原作者所有，请勿公开。"
replies_too_long_for_cells:
  en: "A cell cannot hold {count:,} replies as they are, and they may score otherwise in the workbook: {ids}."
  zh: 有 {count:,} 个回答无法原样放入单元格，它们在工作簿中的得分可能不同：{ids}。
grade_dropped:
  en: "{id} is graded {then:g}, and now {now:g}."
  zh: "{id} 提交的评分是 {then:g}，重评为 {now:g}。"
nothing_to_regrade:
  en: The submission has no judge's grades, so nothing was graded again.
  zh: 该提交没有评分模型给出的评分，因此没有重评。
own_grades_left_out:
  en: Only some essays and cases are graded, so the submission has no grades. The board's judge grades them all.
  zh: 只有部分简答题和案例题有评分，因此提交中不含评分。排行榜的评分模型会评全部回答。
graded_by_the_board:
  detail: true
  en: ES and CA have the grades of the leaderboard's judge, and not the submitter's.
  zh: 简答题和案例题采用排行榜评分模型的评分，而非提交者的评分。
board_judge_kept:
  en: "The board's judge is still {judge}, until the new one has graded the same entries."
  zh: "在新的评分模型评完相同的条目之前，排行榜的评分模型仍是 {judge}。"
board_judge_failed:
  en: "{judge} failed `pediabench judge-check`, so its grades rank no entry. Name a judge that passes."
  zh: "{judge} 未通过 `pediabench judge-check`，其评分不用于排名。请换用能通过自检的评分模型。"
no_repository:
  en: The site has no address to submit to, and sends visitors to you. To give one, add --repository URL.
  zh: 网站上没有提交地址，访客只能联系您。可用 --repository URL 给出地址。

# What a pull request does.
request_deletes: {en: "It deletes the entry {folder}.", zh: "它删除了条目 {folder}。"}
request_replaces: {en: "It changes the entry {folder}.", zh: "它改动了条目 {folder}。"}
request_weights:
  en: "It changes {file}, and with it every entry's score."
  zh: "它改动了 {file}，所有条目的成绩都会随之变化。"
request_to_confirm:
  en: "{change} Merge it only if it comes from the owner."
  zh: "{change}请确认它来自所有者后再合并。"
request_not_alone:
  en: "{change} That must be the only change of its pull request."
  zh: "{change}这类改动必须单独发起拉取请求。"
request_grades:
  en: "It changes {folder}. Only the maintainer commits the board's grades."
  zh: "它改动了 {folder}。排行榜的评分只能由维护者提交。"
request_loose_file:
  en: "{file} is in no entry's folder. Move it into one."
  zh: "{file} 不在任何条目的文件夹中。请把它移入条目的文件夹。"
request_link:
  en: "{name} is a link. Put the folder or the file in its place."
  zh: "{name} 是一个链接。请换成文件夹或文件本身。"

# Why a submission does not verify. A site shows these, so they hold no local path.
fault_top_level: {en: the top level, zh: 最外层}
fault_grade: {en: grade, zh: 评分}
fault_field: {en: "submission.json: {field}", zh: "submission.json 的 {field}"}
fault_in: {en: "{where}: {problem}.", zh: "{where}：{problem}。"}
fault_line: {en: "{file}, line {number}", zh: "{file} 第 {number} 行"}
fault_folder_is_link:
  en: It is a link. Put the folder in its place.
  zh: 这是一个链接。请换成文件夹本身。
fault_copy:
  en: "Its replies are a copy of those of {original}. To rename or replace that entry, use its folder."
  zh: "其回答是 {original} 的副本。如需改名或替换该条目，请使用它原来的文件夹。"
fault_no_manifest:
  en: It has no submission.json that can be read.
  zh: 其中没有可读取的 submission.json。
fault_unchecked:
  en: "It could not be checked ({error}). See `pediabench verify`."
  zh: "核验未能完成（{error}）。请运行 `pediabench verify` 查看原因。"
fault_other_files:
  en: "The folder holds {names}. Remove all but submission.json and answers.jsonl."
  zh: "文件夹中还有 {names}。请只保留 submission.json 和 answers.jsonl。"
fault_file_is_link:
  en: "{file} is a link. Put the file itself in its place."
  zh: "{file} 是一个链接。请换成文件本身。"
fault_file_absent:
  en: "{file} does not exist. Pack the run again."
  zh: "缺少 {file}。请重新打包。"
fault_file_irregular:
  en: "{file} is not a regular file. Pack the run again."
  zh: "{file} 不是普通文件。请重新打包。"
fault_file_large:
  en: "{file} is over the limit of {most} MB."
  zh: "{file} 超过了 {most} MB 的上限。"
fault_file_not_text:
  en: "{file} is not UTF-8 text, or may not be read. Check its permissions, or pack the run again."
  zh: "{file} 不是 UTF-8 文本，或没有读取权限。请检查权限，或重新打包。"
fault_folder_unreadable:
  en: Cannot read the folder. Check its permissions.
  zh: 无法读取该文件夹。请检查权限。
fault_not_json:
  en: "{where} is not readable JSON. Restore it, or pack the run again."
  zh: "{where}：不是可读取的 JSON。请恢复原文件，或重新打包。"
fault_format_version:
  en: submission.json has no format_version that this release reads. Upgrade pediabench-lm, or pack the run again.
  zh: submission.json 没有本版本能读取的 format_version。请升级 pediabench-lm，或重新打包。
fault_field_missing: {en: Field required, zh: 缺少此字段}
fault_field_extra: {en: Extra inputs are not permitted, zh: 格式中没有此字段}
fault_field_invalid: {en: "Not a valid value ({kind})", zh: "取值不符合格式（{kind}）"}
fault_table_lacks:
  en: "Its difficulty table has no weight for {ids}."
  zh: "其难度表缺少这些题目的权重：{ids}。"
fault_other_weights:
  en: Its difficulty weights do not fit the official data.
  zh: 其难度权重不适用于官方数据。
fault_too_many_lines:
  en: "answers.jsonl has over {most:,} lines. Pack the run again."
  zh: "answers.jsonl 超过 {most:,} 行。请重新打包。"
fault_rest_unread:
  en: "{where} and those after it were not read."
  zh: "{where}及其后各行没有读取。"
fault_long_line:
  en: "{where} has over {most:,} characters."
  zh: "{where}超过 {most:,} 个字符。"
fault_too_deep:
  en: "{where} is nested too deeply. Pack the run again."
  zh: "{where}：嵌套层数过多。请重新打包。"
fault_number:
  en: "{where} holds NaN or a number that is too large. Pack the run again."
  zh: "{where}：含有 NaN 或过大的数。请重新打包。"
fault_half_character:
  en: "{where} holds half a character (a lone surrogate). Pack the run again."
  zh: "{where}：含有残缺的字符。请重新打包。"
fault_repeated_key:
  en: "{where} has the key {key} twice. Pack the run again."
  zh: "{where}：字段 {key} 出现了两次。请重新打包。"
fault_value:
  en: "{where}: {place}: {problem}. Pack the run again."
  zh: "{where}：{place}：{problem}。请重新打包。"
fault_reply_changed:
  en: "answers.jsonl: {id}: the reply was changed after packing."
  zh: "answers.jsonl：{id}：回答在打包后被改动过。"
fault_grade_changed:
  en: "answers.jsonl: {id}: the grade was changed after packing, or was given for another reply."
  zh: "answers.jsonl：{id}：评分在打包后被改动过，或属于另一个回答。"
fault_part_changed:
  en: "{part} differs from what was packed."
  zh: "{part} 与打包时不同。"
fault_false_claim:
  en: "{place} is claimed as {claimed}, and the answers give {found}."
  zh: "{place} 声明为 {claimed}，而根据回答算出的是 {found}。"
fault_later_scorer:
  en: A later release scored it, and reads replies otherwise. Upgrade pediabench-lm.
  zh: 该提交由更新的版本计分，其识别答案的方法不同。请升级 pediabench-lm。
fault_data_hash:
  en: "data.hashes.{type} is {stated}, where the official data of this track has {official}."
  zh: "data.hashes.{type} 是 {stated}，而本赛道官方数据的是 {official}。"
fault_other_data:
  en: data describes other workbooks than the official ones.
  zh: data 字段描述的不是官方工作簿。
fault_idle_judge:
  en: judge is named, though the objective track has nothing to judge.
  zh: 客观题赛道不需要评分模型，但填写了 judge 字段。
fault_check_of_another:
  en: judge_check is of another judge than the one that is named.
  zh: judge_check 字段检验的不是所称的评分模型。
fault_other_setups:
  en: "setups describes {types:type}, which this track does not have."
  zh: "setups 字段含有本赛道没有的题型：{types:type}。"
fault_unknown_ids:
  en: "answers.jsonl: these ids are no question of this track: {ids}."
  zh: "answers.jsonl：这些编号不是本赛道的题目：{ids}。"
fault_repeated_ids:
  en: "answers.jsonl: these ids are repeated: {ids}."
  zh: "answers.jsonl：这些编号重复出现：{ids}。"
fault_idle_grades:
  en: "answers.jsonl: these ids have a grade, though no judge grades their type: {ids}."
  zh: "answers.jsonl：这些题目的题型不需要评分模型，却带有评分：{ids}。"
fault_idle_difficulty:
  en: "answers.jsonl: these ids have a difficulty that is not used: {ids}."
  zh: "answers.jsonl：这些题目带有用不到的难度系数：{ids}。"
fault_missing_replies:
  en: "{type:type}: {count:,} of {total:,} replies are missing: {ids}."
  zh: "{type:type}：{total:,} 道题中有 {count:,} 道缺少回答：{ids}。"
fault_ungraded_replies:
  en: "{type:type}: {count:,} of {total:,} replies are ungraded: {ids}."
  zh: "{type:type}：{total:,} 道题中有 {count:,} 道未评分：{ids}。"
fault_grade_range:
  en: "its {name} is {score:g}, outside 0 to {top}"
  zh: "{name} 为 {score:g}，不在 0 到 {top} 之间"
fault_graded_empty:
  en: "the reply holds no answer, and is graded {score:g} instead of 0"
  zh: "回答中没有答案，应得 0 分，却得了 {score:g} 分"
fault_jury_mean:
  en: "its grade is {score:g}, and its jurors' mean is {mean:g}"
  zh: "评分为 {score:g}，而评审团的平均分是 {mean:g}"
fault_other_grader:
  en: "its grade comes from {grader}, who is not the named judge"
  zh: "评分出自 {grader}，而不是所称的评分模型"
fault_mark_count:
  en: "it marks {marked:,} key points, where its rubric has {points}"
  zh: "标记了 {marked:,} 个要点，而评分标准有 {points} 个"
fault_marks_without_harm:
  en: its marks and its opinion on harm must come together
  zh: 要点标记和是否有害的判断必须同时给出
fault_marks_sum:
  en: "its grade is {score:g}, and its marks give {earned:g}"
  zh: "评分为 {score:g}，而按要点标记算出的是 {earned:g}"

# Names and notes of the tables and their entries.
board_one_ties:
  en: "{name} ties with {best} for rank {rank}: not significantly below it."
  zh: "{name} 与 {best} 并列第 {rank} 名：成绩没有显著低于后者。"
board_several_tie:
  en: "{names} and {last} tie with {best} for rank {rank}: not significantly below it."
  zh: "{names}、{last} 与 {best} 并列第 {rank} 名：成绩没有显著低于后者。"
board_title: {en: PediaBench leaderboard, zh: PediaBench 排行榜}
board_full_track: {en: Full track, zh: 完整赛道}
board_objective_track: {en: Objective track, zh: 客观题赛道}
board_objective_scope:
  en: ToF, MC and PA only, so this is not the PediaBench total.
  zh: 仅含判断题、选择题和配对题，并非 PediaBench 总分。
board_trained_badge:
  en: "Submitter says: trained on PediaBench"
  zh: 提交者自述：训练数据含 PediaBench
board_waiting: {en: Waiting for the board's judge, zh: 等待本榜评分模型评分}
board_no_judge: {en: not chosen yet, zh: 尚未选定}
board_judge_check:
  en: The board's maintainer ran this check.
  zh: 该自检由排行榜的维护者运行。
board_copied_badge: {en: "Copied references: {count}", zh: "照抄参考答案 {count} 题"}
board_trivial_badge:
  en: not clearly above a trivial strategy in {types}
  zh: "{types}未显著高于简单策略"
board_rescored_badge: {en: Rescored, zh: 已重新计分}
stated_weights_open: {en: open weights, zh: 权重开放}
stated_weights_closed: {en: closed weights, zh: 权重不开放}
stated_yes: {en: "yes", zh: 是}
stated_no: {en: "no", zh: 否}
stated_organisation: {en: Organisation, zh: 机构}
stated_link: {en: Link, zh: 链接}
stated_size: {en: Size, zh: 参数规模}
stated_open_weights: {en: Open weights, zh: 权重是否开放}
stated_trained: {en: Trained on PediaBench, zh: 训练数据是否含 PediaBench}

# What sets an entry's system apart.
system_not_standard: {en: "Not standard: {departures}", zh: "非标准：{departures}"}
system_sheet: {en: a sheet with no settings, zh: 来自表格且未记录设置}
system_function: {en: Python function, zh: Python 函数}
system_custom_prompt: {en: own prompt, zh: 自定义提示词}
system_other_prompt: {en: "{style} prompt", zh: "{style} 提示词"}
system_older_prompt: {en: another release's prompt, zh: 其他版本的提示词}
system_message: {en: system message, zh: 带系统指令}
system_examples: {en: "{count}-shot", zh: "{count} 个示例"}
system_unrecorded: {en: unrecorded or mixed settings, zh: 设置未记录或不统一}
system_setting: {en: "{name} {value}", zh: "{name}={value}"}
system_servers_own: {en: "the server's own {name}", zh: "服务器默认的 {name}"}
system_thinking: {en: thinking, zh: 开启思考}
system_by_likelihood: {en: by likelihood, zh: 按似然度作答}
system_no_template: {en: no chat template, zh: 不用对话模板}
system_token_limit: {en: "at most {limit:,} tokens", zh: "最多 {limit:,} 个词元"}

# The trivial strategies' table, and a page's title.
site_strict_rule: {en: Strict rule (%), zh: 严格规则（%）}
site_strategies_note:
  en: What a model earns without reading the question.
  zh: 不看题目也能得到的分数。
site_page_title: {en: "{name}: {title}", zh: "{name}：{title}"}

# The site's first page.
site_more_faults:
  en: "And {more} more. To list them all: "
  zh: 另有 {more} 条。查看全部：
site_rankings: {en: Rankings, zh: 排名}
site_nav_paper: {en: The paper, zh: 论文结果}
site_nav_strategies: {en: Trivial strategies, zh: 简单策略}
site_nav_rejected: {en: Rejected, zh: 未通过验证}
site_method: {en: Method, zh: 方法}
site_submit: {en: Submit a model, zh: 提交模型}
site_weights_chip: {en: difficulty table, zh: 难度表}
site_about:
  en: >-
    is a Chinese test of pediatric knowledge for language models. It has 5,749 questions on 12
    disease groups, in five types: true or false (ToF), multiple choice (MC), pairing (PA), essays
    (ES) and cases (CA). The full track scores all five, with a model as the judge of essays and
    cases. The objective track scores the first three, and needs no judge.
  zh: 是用于评测语言模型儿科知识的中文基准，共 5,749 道题，涵盖 12 个疾病组，分为判断题、选择题、配对题、简答题和案例题。完整赛道计入全部五种题型，简答题和案例题由评分模型打分；客观题赛道只计前三种，不需要评分模型。
site_download: {en: Download, zh: 下载}
site_download_table: {en: Difficulty table, zh: 难度表}
site_search: {en: Find a model or an organisation, zh: 查找模型或机构}
site_track: {en: Track, zh: 赛道}
site_both_tracks: {en: Both, zh: 全部}
site_scores_by: {en: Scores by, zh: 分项成绩}
site_by_type: {en: Question type, zh: 按题型}
site_by_group: {en: Disease group, zh: 按疾病组}
site_entries: {en: Entries, zh: 范围}
site_standard_only: {en: Standard, zh: 标准条目}
site_all_entries: {en: All, zh: 全部条目}
site_standard_means:
  en: >-
    Standard entries use the default prompt, with no system message or examples. They are ranked
    among themselves here.
  zh: 标准条目使用默认提示词，不带系统指令和示例。这里只在标准条目之间排名。
site_all_means:
  en: >-
    All entries are ranked here. The answer keys are public, so a system that looks them up could
    win.
  zh: 这里对全部条目排名。标准答案是公开的，查表作答的系统也可能名列前茅。
site_no_match:
  en: No model or organisation here has that name.
  zh: 这里没有这个名称的模型或机构。
site_hidden:
  en: "Entries hidden by the choices above: "
  zh: 被上方选项隐藏的条目数：
site_show_them: {en: Show them, zh: 显示}
site_sorted_by: {en: "Sorted by ", zh: 排序依据：}
site_only_paper_matches:
  en: The matches are among the paper's models, below. They are not ranked here.
  zh: 符合条件的是论文中的模型，见下表。它们不参与这里的排名。
site_no_entries: {en: There is no verified entry yet., zh: 目前还没有通过验证的模型。}
site_rank: {en: Rank, zh: 名次}
site_submitter_says: {en: "Submitter says: ", zh: 提交者自述：}
site_full_entries_too:
  en: Full entries appear in this track too.
  zh: 完整赛道的模型也列入本赛道。
site_out_of_100: {en: Scores are out of 100., zh: 各项成绩均为百分制。}
site_ca_has_no_groups: {en: CA has no groups., zh: 案例题不分疾病组。}
site_context: {en: For context, zh: 参照}
site_paper_title:
  en: The paper's 20 models, and the entries on its scale
  zh: 论文中的 20 个模型，及参评模型按论文权重的估计值
site_paper_chip:
  en: the paper's are reported, not verified
  zh: 论文模型为报告值，未经验证
site_rejected_title: {en: Rejected submissions, zh: 未通过验证的提交}
site_method_total:
  en: >-
    The total is 10% ToF + 40% MC + 10% PA + 30% ES + 10% CA. The objective total keeps the first
    three in those proportions.
  zh: 总分 = 判断题 10% + 选择题 40% + 配对题 10% + 简答题 30% + 案例题 10%。客观题总分只含前三项，比例不变。
site_method_tables:
  en: >-
    Every entry has the same questions, keys, judge, rubric and weights, so each track has one
    table. What differs in the system that was tested is shown under its name.
  zh: 所有条目的题目、答案、评分模型、评分标准和权重都相同，因此每个赛道只有一张表。被测系统的不同之处标在名称下方。
site_method_ranks:
  en: >-
    Going down a table, an entry shares the current rank unless it is below that rank's best entry
    in a paired bootstrap over the questions, at the 1% level.
  zh: 名次自上而下确定：按题目做配对自助法检验（显著性水平 1%），某模型若不显著低于当前名次中的最高者，则与之并列。
site_method_intervals:
  en: >-
    Intervals cover the choice of questions, and not the judge's errors or the model's own
    randomness.
  zh: 区间只反映题目抽样的不确定性，不含评分模型的误差和模型自身的随机性。
site_method_badges:
  en: >-
    An entry is marked with constant answers if its replies barely depend on the question. It is
    marked as not clearly above a trivial strategy in each question type where it is not
    significantly better than one.
  zh: “答案单一”表示回答几乎不随题目变化。“未显著高于简单策略”表示该题型的成绩没有显著高于不看题的简单策略。
site_submit_intro:
  en: >-
    Install pediabench-lm, run the model on every question, and pack the run. The replies become
    public.
  zh: 安装 pediabench-lm，让模型回答全部题目，再把结果打包。模型的回答会公开。
site_install_from_source:
  en: Run the first line in a copy of its source, which this site's maintainer can give you.
  zh: 第一行命令请在其源代码目录中运行；源代码可向本站维护者索取。
site_steps_are_in: {en: "Its manual has the details, in ", zh: "详细说明见其手册 "}
site_to_be_ranked: {en: To be ranked, zh: 参加排名}
site_how_to_be_ranked:
  en: >-
    Answer all 5,749 questions, or the 4,117 of ToF, MC and PA for the objective track alone. Any
    settings will do.
  zh: 回答全部 5,749 道题；只参加客观题赛道则回答判断题、选择题和配对题共 4,117 道。评测设置不限。
site_to_be_standard: {en: To be standard, zh: 标准条目}
site_how_to_be_standard:
  en: >-
    Keep the default prompt of task version {version}, with no system message or examples, as the
    command above does. Sampling and thinking are free. A Python function or a sheet is ranked, but
    is not standard.
  zh: 像上面的命令那样，使用 {version} 版任务的默认提示词，不带系统指令和示例。采样和思考设置不限。Python 函数或表格也参加排名，但不算标准条目。
site_the_judge: {en: The judge, zh: 评分模型}
site_how_judged:
  en: >-
    You need none. The maintainer grades every entry, and until then it is ranked in the objective
    track only. The board's judge is {judge}.
  zh: 无需自备。维护者会为每个条目评分；在此之前，条目只参加客观题赛道的排名。本榜的评分模型：{judge}。
site_how_to_send:
  en: >-
    This board has no public repository. Send the folder data/submissions/my-model to whoever gave
    you this site. Ask them too, to replace or withdraw an entry.
  zh: 本榜没有公开的代码仓库。请把 data/submissions/my-model 文件夹发给向您提供本站的人；替换或撤回条目也请联系对方。
site_full_stop: {en: ., zh: 。}
site_to_submit: {en: To submit, zh: 提交}
site_how_to_submit:
  en: >-
    Open a pull request that adds that folder and nothing else. The entry appears here once it is
    merged. The repository is
  zh: 发起一个只添加该文件夹的拉取请求，合并后即会出现在这里。代码仓库：
site_to_replace: {en: To replace, zh: 替换}
site_how_to_replace:
  en: >-
    Pack the new run into the same folder, and open a pull request. Never edit the files by hand.
  zh: 把新的结果打包到同一文件夹，再发起拉取请求。请勿手动修改其中的文件。
site_to_withdraw: {en: To withdraw, zh: 撤回}
site_how_to_withdraw:
  en: Open a pull request that deletes the folder. Its files stay in the repository's history.
  zh: 发起一个删除该文件夹的拉取请求。其文件仍会保留在仓库的历史记录中。

# Both kinds of page.
site_weighted_by:
  en: >-
    Every entry is weighted by difficulty table {fingerprint} (panel of {panel}), and not by the
    paper's unpublished weights.
  zh: 所有成绩均按难度表 {fingerprint}（由 {panel} 个模型校准）加权，而非论文未公开的权重。
site_entries_are_panel:
  en: The entries themselves are the panel, so scores move when one is added.
  zh: 该表由参评模型自身校准，加入新模型后成绩会随之变化。
site_small_panel:
  en: The panel is small, and another would give other weights.
  zh: 用于校准的模型较少，换一批模型权重会有所不同。
site_limits:
  en: >-
    Every score is recomputed from the submitted replies, and the board's own judge grades the essays
    and cases. That cannot prove that the named model wrote the replies, or how it was asked.
  zh: 每项成绩都根据提交的回答重新计算，简答题和案例题由本榜自己的评分模型评分。但这不能证明回答出自所称的模型，也不能证明其评测设置。
site_judge: {en: "judge: ", zh: 评分者：}

# An entry's page.
entry_shares_rank:
  en: "Shares rank {rank} of {size} with "
  zh: "并列第 {rank} 名（共 {size} 个），同列的有 "
entry_rank: {en: "Rank {rank} of {size}", zh: "第 {rank} 名（共 {size} 个）"}
entry_nav_back: {en: Leaderboard, zh: 排行榜}
entry_details: {en: Details, zh: 详情}
entry_may_have_seen_data: {en: . The model may have seen the data., zh: ，该模型可能见过这些数据。}
entry_as_submitted: {en: As submitted, zh: 提交时的成绩}
entry_own_weights: {en: with the submitter's weights, zh: 按提交者的权重}
entry_own_judge: {en: "by the submitter's judge, ", zh: 按提交者的评分模型，}
entry_among_standard: {en: Among standard entries, zh: 在标准条目中}
entry_among_all: {en: Among all entries, zh: 在全部条目中}
entry_system: {en: How it was asked, zh: 评测设置}
entry_standard: {en: Standard, zh: 标准条目}
entry_comma: {en: ", ", zh: 、}
entry_difference_from: {en: "Paired difference from ", zh: "配对差值，相对于 "}
stated_title: {en: Stated by the submitter, zh: 提交者自述}
stated_nothing: {en: not stated, zh: 未说明}
stated_note:
  en: These are the submitter's own claims, and nobody has checked them.
  zh: 以上均为提交者自己的说法，未经核实。

# The disease groups' names, short enough to head twelve columns. In English the paper's codes do.
board_group_DInS: {en: DInS, zh: 感染}
board_group_DRpS: {en: DRpS, zh: 呼吸}
board_group_HCDA: {en: HCDA, zh: 保健发育}
board_group_ECC: {en: ECC, zh: 急危重症}
board_group_DImS: {en: DImS, zh: 免疫}
board_group_EMD: {en: EMD, zh: 内分泌}
board_group_DNS: {en: DNS, zh: 神经}
board_group_DRnS: {en: DRnS, zh: 肾脏}
board_group_DAS: {en: DAS, zh: 消化}
board_group_DCS: {en: DCS, zh: 心血管}
board_group_DBS: {en: DBS, zh: 血液}
board_group_ND: {en: ND, zh: 新生儿}
board_group_legend: {en: "{short}: {name:lower}. ", zh: "{short}：{name}。"}
