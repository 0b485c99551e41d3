calls_failed:
  en: "{count:,} calls failed. The last: {cause}."
  zh: "{count:,} 次调用失败。最后一次的原因：{cause}。"
field_refused:
  en: The server refuses the request field {field}, so it used its own default.
  zh: 服务器不接受请求字段 {field}，因此实际使用的是服务器的默认值。

bfloat16_available:
  en: >-
    This CPU has bfloat16 instructions, so dtype=bfloat16 in `model_args` may be faster. Some
    replies would differ from those in float32.
  zh: 这台 CPU 支持 bfloat16 指令，在 `model_args` 中加入 dtype=bfloat16 可能更快，但部分回答会与 float32 下的不同。
bfloat16_emulated:
  en: >-
    This CPU has no bfloat16 instructions, so bfloat16 can be several times as slow as float32.
    Give dtype=float32 in `model_args`, if the model then fits in memory.
  zh: 这台 CPU 不支持 bfloat16 指令，bfloat16 可能比 float32 慢数倍。如果内存足够，请在 `model_args` 中使用 dtype=float32。

stock_path:
  en: "Using lm-eval's stock, slower path for this model: {reason}."
  zh: 该模型改用 lm-eval 自带的较慢路径：{reason}。
# The reasons for it.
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
