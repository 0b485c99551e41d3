# Warnings that only earlier releases stored, and that are still true of what they stored.
stored_phrase: {en: "{text}", zh: "{text}"}
harness_calls_failed:
  detail: true
  en: "{file}: lm-eval's model gave no reply to {count:,} questions, which are left missing: {ids}."
  zh: "{file}：lm-eval 的模型对 {count:,} 道题没有给出回复，这些题计为缺失：{ids}。"
harness_thinking_cut:
  en: >-
    lm-eval removed the thinking at think_end_token, so thinking that the limit cut off may have
    been read as an answer. Run it again with this release, which tells them apart.
  zh: lm-eval 已在 think_end_token 处删去思考内容，因此被 token 上限截断的思考可能被当作答案。请用当前版本重新运行，它能区分两者。
prompts_cut:
  en: >-
    {count:,} {type:type} prompts were cut at the start, to fit {room:,} tokens: {ids}. Run the
    model again into a new --out, with more context.
  zh: "{count:,} 道{type:type}的提示词被截去开头，以放入 {room:,} 个 token：{ids}。请加大上下文长度，并另选 --out 重新评测。"
temperature_forced:
  detail: true
  en: >-
    lm-eval's backend forces temperature {sent:g} for a model of this name, so replies vary. If
    the model allows {asked:g}, set --model to local-chat-completions.
  zh: lm-eval 的后端对这一名称的模型强制使用温度 {sent:g}，因此回答会有波动。如果模型允许温度 {asked:g}，请把 --model 设为 local-chat-completions。
server_cuts_prompts:
  en: >-
    The server's token counts suggest that it cuts long prompts, so the model may not see all of
    each. Raise the server's context (at Ollama, OLLAMA_CONTEXT_LENGTH), and run into a new --out.
  zh: 从服务器的 token 计数看，它可能截断了较长的提示词，模型未必看到了全部内容。请调大服务器的上下文长度（Ollama 用 OLLAMA_CONTEXT_LENGTH），并另选 --out 重新评测。

# Warnings about the inputs
unlogged_task:
  en: "{file} has scores for {task} and no replies. Run lm_eval again with --log_samples --output_path FOLDER."
  zh: "{file} 只有 {task} 的分数，没有回答。请加上 --log_samples --output_path FOLDER 重新运行 lm_eval。"
sample_count_differs:
  en: >-
    {file} holds {count:,} replies, and lm-eval scored {scored:,}. Check that the file was copied
    whole.
  zh: "{file} 中有 {count:,} 个回答，而 lm-eval 计分的有 {scored:,} 个。请检查文件是否完整。"
task_gave_other_rows:
  en: The YAML of {task} gave questions or keys that differ from the workbooks', so these are not PediaBench scores.
  zh: "{task} 的 YAML 给出的题目或答案与工作簿不同，因此这不是 PediaBench 的成绩。"
task_chose_rows:
  en: The YAML of {task} chose which {type:type} questions to ask. The scores hold for those alone, and say nothing of the others.
  zh: "{task} 的 YAML 选取了部分{type:type}。成绩只适用于这些题目，不能代表其余题目。"
harness_cache:
  en: >-
    lm-eval ran with --use_cache, which can give one model another's replies. Run it again with
    this release, which keeps them apart.
  zh: "lm-eval 运行时使用了 --use_cache，可能把一个模型的回答当作另一个模型的。请用当前版本重新运行，它能区分两者。"
likelihood_left_out:
  detail: true
  en: "{task} is left out, since written {type:type} replies are here too. To report it, give its samples file as the input."
  zh: 输入中已有模型写出的{type:type}回答，因此未计入 {task}。如需报告该任务，请把它的 samples 文件作为输入。
keys_replaced:
  en: "The keys are those of {file}, which changes {count:,} of those that the run was made with: {ids}."
  zh: 有 {count:,} 道题的答案取自 {file}，与评测时所用的不同：{ids}。
workbook_not_used:
  en: >-
    {file} is not used, and the run keeps the {edition} workbook that it was made with. They differ
    in what the model or the judge was shown ({ids}). To use that file, run the model again.
  zh: 未使用 {file}，仍按评测时的工作簿（{edition}）计分：两者在模型或评分模型看到的内容上不同（{ids}）。如需使用该文件，请重新评测。

# Warnings about what a folder holds
own_references_kept:
  en: questions.jsonl keeps the references of {count:,} rows that match no workbook question. A copy masks what they share with the workbooks. If the rest is private, do not share that file.
  zh: questions.jsonl 保留了 {count:,} 行未能对应官方题目的参考答案。副本会遮蔽其中与工作簿相同的文字；其余内容如不宜公开，请不要分享该文件。
own_questions_kept:
  en: This is the run's own folder, so it holds your questions in questions.jsonl, and the replies. Share the four report files alone, or write the report to a new folder.
  zh: 这是该评测自己的文件夹，其中保存着自备题目（questions.jsonl）和模型的回答。请只分享四个报告文件，或把报告写入新的文件夹。
own_copy_left_out:
  en: To keep the questions private, this folder holds no copy of the run, and cannot be scored again. Keep the input that it was made from.
  zh: 为使题目保密，该文件夹不含评测的副本，无法重新计分。请保留生成它所用的输入。
replies_kept:
  en: This is the run's own folder, so its replies stay as they are, and may quote the questions. Share the four report files alone, or write the report to a new folder.
  zh: 这是该评测自己的文件夹，其中保存的回答保持原样，可能引用题目。请只分享四个报告文件，或把报告写入新的文件夹。
reasons_kept:
  en: grades.jsonl keeps the judges' reasons, which may quote the references. Share the four report files alone, or write the report to a new folder.
  zh: grades.jsonl 保留了评分理由，其中可能引用参考答案。请只分享四个报告文件，或把报告写入新的文件夹。
replies_set_aside:
  en: The folder held other replies or grades. They are kept in {folder}. Leave that out of what you share.
  zh: 该文件夹原有其他回答或评分，已保存在 {folder} 中。分享时请不要包含它。
empty_shard:
  en: This shard has no questions. Give {folder} to `pediabench report` with the others.
  zh: 该分片没有题目。请把 {folder} 与其他分片一起交给 `pediabench report`。

# A difference between runs whose values are private
different_in_private: {en: "Different {what}.", zh: "{what}不同。"}

# What happened to a file that was in the way.
file_kept:
  en: "{file} was changed, or is not ours to replace, so it is kept as {kept}."
  zh: "{file} 被改动过，或不是本命令写入的，已保留为 {kept}。"
earlier_files_kept:
  en: "An earlier release wrote {files}. In case of edits, {folder} keeps what was there. Delete it if you made none, and do not publish it."
  zh: "{files} 由旧版本写入，可能被编辑过，已保留在 {folder} 中。如未编辑，可以删除；请勿公开。"
submission_kept:
  en: "{folder} held files that are not an unchanged submission. They are kept in {kept}."
  zh: "{folder} 中原有的文件不是未经改动的提交，已保留在 {kept} 中。"
kept_files_may_quote:
  en: "Leave {files} out of what you share: what was kept there may hold official text."
  zh: 分享时请不要包含 {files}：其中保留的内容可能含有官方题目。

# lm-eval's output.
review_comments_kept:
  en: reviews.jsonl keeps the raters' comments, which may quote the references. Leave that file out of what you share.
  zh: reviews.jsonl 保留了评分人的备注，其中可能引用参考答案。分享时请不要包含该文件。
shuffled_left_out:
  detail: true
  en: "{task} is left out, since its options are not in the official order. For its difference from the usual score, use `pediabench robustness`."
  zh: "{task} 的选项不是官方顺序，因此未计入。如需它与通常成绩的差值，请使用 `pediabench robustness`。"
