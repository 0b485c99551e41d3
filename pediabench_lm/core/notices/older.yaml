# Warnings that only earlier releases stored, and that are still true of what they stored.
harness_calls_failed:
  en: "{file}: lm-eval's model gave no reply to {count:,} questions, which are left missing: {ids}."
  zh: "{file}：lm-eval 的模型对 {count:,} 道题没有给出回复，这些题计为缺失：{ids}。"
harness_thinking_cut:
  en: >-
    lm-eval removed the thinking at think_end_token, so thinking that the limit cut off may have
    been read as an answer. Run it again with this release, which tells them apart.
  zh: lm-eval 已在 think_end_token 处删去思考内容，因此被 token 上限截断的思考可能被当作答案。请用当前版本重新运行，它能区分两者。
prompts_cut:
  en: >-
    {count:,} {type:type} prompts are cut at the start, to fit {room:,} tokens: {ids}. Raise
    max_length in `model_args` if the model allows it, or lower max_gen_toks or `num_fewshot`.
  zh: "{count:,} 道{type:type}的提示词被截去开头，以放入 {room:,} 个 token：{ids}。如果模型允许，请调高 `model_args` 中的 max_length，或调低 max_gen_toks 或 `num_fewshot`。"
temperature_forced:
  en: >-
    lm-eval's backend forces temperature {sent:g} for a model of this name, so replies vary. If
    the model allows {asked:g}, set `model` to local-chat-completions.
  zh: lm-eval 的后端对这一名称的模型强制使用温度 {sent:g}，因此回答会有波动。如果模型允许温度 {asked:g}，请把 `model` 设为 local-chat-completions。
server_cuts_prompts:
  en: >-
    The server's token counts suggest that it cuts long prompts, so the model may not see all of
    each. Raise the server's context (at Ollama, OLLAMA_CONTEXT_LENGTH), and run into a new `out`.
  zh: 从服务器的 token 计数看，它可能截断了较长的提示词，模型未必看到了全部内容。请调大服务器的上下文长度（Ollama 用 OLLAMA_CONTEXT_LENGTH），并另选 `out` 重新评测。
