# Why a call gave no reply: one for each code in models/failures.py.
failure_detail: {en: "{cause} ({detail})", zh: "{cause}（{detail}）"}
failure_blocked: {en: the provider's content filter blocked it, zh: 被服务商的内容过滤拦截}

# Failures that every request will meet
failure_key_refused: {en: the API key was refused, zh: API 密钥被拒绝}
failure_wrong_key:
  en: the API key was refused; check {source}
  zh: API 密钥被拒绝；请检查 {source}
failure_key_needed:
  en: the server needs an API key; {mend}
  zh: 服务器需要 API 密钥；{mend}
key_set_variable: {en: "set {variables}", zh: "请设置 {variables}"}
key_name_for_judge:
  en: add ,key_env=VARIABLE to the model's name
  zh: 请在模型名之后加上 ,key_env=变量名
key_name_for_model:
  en: name the variable that holds it, as in key_env={variable}, in --model_args
  zh: 请在 --model_args 中指明保存密钥的环境变量，例如 key_env={variable}
failure_denied:
  en: access was denied; check the API key and its rights
  zh: 访问被拒绝，请检查 API 密钥及其权限
failure_no_balance: &no_balance
  en: the account has no balance or quota left
  zh: 账户余额或配额不足
failure_quota: *no_balance
failure_long_wait:
  en: "{cause}, and the server asks to wait {seconds:,.0f} s"
  zh: "{cause}，服务器要求等待 {seconds:,.0f} 秒"
failure_unknown_model:
  en: the server does not know this model; check its name
  zh: 服务器上没有该模型，请检查名称
failure_not_found:
  en: there is no such model or address; check the name, and whether the URL needs /v1
  zh: 模型或地址不存在，请检查名称，以及地址是否需要 /v1
failure_redirected:
  en: the server redirects the request; give the URL that it leads to
  zh: 服务器要求重定向，请改用重定向后的地址
failure_unreachable: &unreachable
  en: the server cannot be reached; check the URL, and that it is running
  zh: 无法连接服务器，请检查地址，以及服务是否已启动
failure_server_gone: *unreachable
failure_malformed:
  en: the URL, the API key, a field, the proxy or a certificate file is malformed
  zh: 地址、API 密钥、请求字段、代理或证书文件的格式有误
failure_other_model:
  en: >-
    the server now answers as {now}, and answered as {before} before; serve that model again, or
    give this one a name and a folder of its own
  zh: 服务器现在以 {now} 的名义回答，之前则是 {before}；请换回原来的模型，或为现在的模型另取名称并另选文件夹

# Failures that may pass
failure_rate_limit: {en: the rate limit was reached, zh: 达到速率限制}
failure_server_fault: {en: the server failed, zh: 服务器出错}
failure_timeout:
  en: no reply within {seconds:g} s, the timeout
  zh: "{seconds:g} 秒内没有响应，已超时"
failure_connection_broke: {en: the connection broke, zh: 连接中断}
failure_server_broke_off: {en: the server broke off, zh: 服务器中途停止}
failure_stream_broke_off: {en: the stream broke off, zh: 流式响应中断}
failure_no_completion:
  en: the response is no completion; check whether the URL needs /v1
  zh: 响应不是模型的回复，请检查地址是否需要 /v1
failure_empty_response:
  en: the server sent an empty response that the model did not write
  zh: 服务器返回了并非模型写出的空响应
failure_unread_text:
  en: the response has text in another place than the reply's
  zh: 响应中的文字不在回复应在的位置
failure_model_failed: {en: the model failed, zh: 模型运行出错}
failure_function_failed: {en: the function failed, zh: 函数出错}
failure_no_text: {en: the model returned no text, zh: 模型没有返回文本}
failure_no_verdict: {en: "{reason}", zh: "{reason}"}
failure_judge_cut_off:
  en: the reply was cut off at the judge's token limit
  zh: 评分模型的回复因达到词元上限而被截断
failure_judge_looped: {en: the judge repeated itself without end, zh: 评分模型陷入了循环重复}
failure_only_thinking:
  en: the reply holds only thinking
  zh: 回复只有思考内容

# Failures of one request
failure_rejected: {en: the server rejected the request, zh: 服务器拒绝了请求}
failure_response_too_long: {en: the response is too long to store, zh: 响应过长，无法保存}
failure_prompt_cut:
  en: >-
    the server cut the prompt to {tokens:,} tokens; raise its context (at Ollama,
    OLLAMA_CONTEXT_LENGTH)
  zh: 服务器把提示词截断为 {tokens:,} 个词元；请调大其上下文长度（Ollama 用 OLLAMA_CONTEXT_LENGTH）
failure_prompt_too_long:
  en: the prompt does not fit the model's context of {context:,} tokens
  zh: 提示词超出模型的上下文长度（{context:,} 个词元）
failure_not_finite:
  en: the model's output is not finite; try the dtype bfloat16 or float32
  zh: 模型的输出不是有限数值；请改用 bfloat16 或 float32 精度
failure_fallback_failed:
  en: "blocked; then at {judge}, {cause}"
  zh: "被拦截；改用 {judge} 后，{cause}"

# Notes on a run
calls_failed:
  en: "{count:,} calls failed. The last: {cause}."
  zh: "{count:,} 次调用失败。最后一次的原因：{cause}。"
field_refused:
  detail: true
  en: The server refuses the request field {field}, so it used its own default.
  zh: 服务器不接受请求字段 {field}，因此实际使用的是服务器的默认值。

# Advice on speed
shard_dtype:
  en: >-
    This shard runs in {dtype}. All shards must agree, so on another kind of machine give
    dtype={dtype} in --model_args.
  zh: 该分片使用 {dtype} 精度。所有分片的精度必须一致，因此在其他类型的机器上请在 --model_args 中加入 dtype={dtype}。
bfloat16_emulated:
  en: >-
    This CPU has no bfloat16 instructions, so bfloat16 can be several times as slow as float32.
    For a new run, give dtype=float32 in --model_args.
  zh: 这台 CPU 不支持 bfloat16 指令，bfloat16 可能比 float32 慢数倍。开始新的运行时，请在 --model_args 中使用 dtype=float32。

stock_path:
  en: "Using lm-eval's stock, slower path for this model: {reason}."
  zh: 该模型改用 lm-eval 自带的较慢路径：{reason}。

# Why the tuned path cannot serve a model
untuned_encoder_decoder: {en: it is an encoder-decoder, zh: 它是编码器-解码器模型}
untuned_layers: {en: "it has {kind} layers", zh: "它含有 {kind} 层"}
untuned_attention: {en: its attention cannot be replaced, zh: 它的注意力实现无法替换}
untuned_mask: {en: it builds an attention mask of its own, zh: 它自行构造注意力掩码}
untuned_softcap: {en: its attention scores are capped, zh: 它的注意力分数设有上限}
untuned_s_aux: {en: its attention has sinks, zh: 它的注意力带有汇聚项}
untuned_position_bias: {en: its attention has a position bias, zh: 它的注意力带有位置偏置}
untuned_window: {en: its sliding window is applied by a mask, zh: 它通过掩码实现滑动窗口}
untuned_positions:
  en: "its positions are rescaled past {limit:,} tokens"
  zh: "它的位置编码在超过 {limit:,} 个 token 后会重新缩放"
untuned_setting: {en: "it generates with {setting}", zh: "它在生成时使用 {setting}"}
untuned_trial_failed: {en: "a trial failed with {error}", zh: "试运行失败（{error}）"}
untuned_trial_differs:
  en: a trial gave other logits than the model's own
  zh: 试运行得到的 logits 与模型自身的不同
