# Chinese for the English phrases that are stored as text: why a call failed, why a question is
# flagged, where weights come from, and the trivial strategies. {} stands for a name or a number.
# A judge's or a server's own words are left as they are.
no judge was named: 未指定评分模型
no grade was stored: 没有保存评分
not asked, because grading had stopped: 评分已中止，未发出请求
the reply has changed since it was graded: 回答在评分之后有改动
The reply is empty.: 回答为空。
The reply holds thinking, and no answer.: 回答只有思考过程，没有答案。
The model's provider blocked the reply.: 回答被模型的服务商拦截。
"The mean of the judge's probabilities: ": 取评分模型给出的各分数概率的均值：
"The judge's probability for each mark: ": 评分模型对各要点判定的概率：
"; for its opinion on harm: ": ；对是否有害的判定：

the reply was cut off at the judge's token limit: 评分模型的回复因达到词元上限而被截断
the whole reply came in the server's thinking field: 整个回复都在服务器的思考字段中
the judge repeated itself without end: 评分模型陷入了循环重复
the reply holds only thinking: 回复只有思考内容
the response has text in another place than the reply's: 响应中的文字不在回复应在的位置
the prompt does not fit the model's context of {} tokens: 提示词超出模型的上下文长度（{} 个词元）
the model's output is not finite; try the dtype bfloat16 or float32: 模型的输出不是有限数值；请改用 bfloat16 或 float32 精度
the server cut the prompt to {} tokens; raise its context (at Ollama, OLLAMA_CONTEXT_LENGTH): 服务器把提示词截断为 {} 个词元；请调大其上下文长度
the reply is over {} characters: 回复超过 {} 字
the reply lacks the check code: 回复缺少校验码
the reply does not mark each key point once: 回复没有对每个要点各判定一次
a mark is none of the words that were offered: 判定用词不在给定范围内
the reply does not name one answer after its check code: 回复没有在校验码之后给出唯一的答案
the reply ends in the middle of its JSON: 回复的 JSON 不完整
the reply gives no score of its own: 回复没有给出分数
the reply gives contradictory scores: 回复给出了互相矛盾的分数
the reply does not give its score as one plain number: 回复的分数不是一个明确的数字
a score is not on the scale from 0 to {}: 分数不在 0 到 {} 之间
"it ends: ": 回复的结尾：
(empty): （回复为空）
the answer does not fit the judge's context: 回答超出评分模型的上下文长度
"{} tokens, of {}": "{} 个词元，上限为 {}"
the model gave no usable probabilities in this dtype: 模型在该精度下没有给出可用的概率
the model failed: 模型运行出错
the model returned no text: 模型没有返回文本
the function failed: 函数出错
the function returned no text: 函数没有返回文本

the provider's content filter blocked it: 被服务商的内容过滤拦截
blocked; then at {},: 被拦截；改用 {} 后，
the API key was refused: API 密钥被拒绝
"; check {} or {}": ；请检查 {} 或 {}
"; check {}": ；请检查 {}
the server needs an API key: 服务器需要 API 密钥
"; set {} or {}": ；请设置 {} 或 {}
"; set {}": ；请设置 {}
; add ,key_env=VARIABLE to the model's name: ；请在模型名之后加上 ,key_env=变量名
the rate limit was reached: 达到速率限制
", and the server asks to wait {} s": ，服务器要求等待 {} 秒
the account has no balance or quota left: 账户余额或配额不足
the server does not know this model; check its name: 服务器上没有该模型，请检查名称
access was denied; check the API key and its rights: 访问被拒绝，请检查 API 密钥及其权限
there is no such model or address; check the name, and whether the URL needs /v1: 模型或地址不存在，请检查名称，以及地址是否需要 /v1
the server redirects the request; give the URL that it leads to: 服务器要求重定向，请改用重定向后的地址
the server rejected the request: 服务器拒绝了请求
the server failed: 服务器出错
the server broke off: 服务器中途停止
the stream broke off: 流式响应中断
the connection broke: 连接中断
the response is too long to store: 响应过长，无法保存
the response is no completion; check whether the URL needs /v1: 响应不是模型的回复，请检查地址是否需要 /v1
the server sent an empty response that the model did not write: 服务器返回了并非模型写出的空响应
the URL, the API key, a field, the proxy or a certificate file is malformed: 地址、API 密钥、请求字段、代理或证书文件的格式有误
no reply within {} s, the timeout: "{} 秒内没有响应，已超时"
the server cannot be reached; check the URL, and that it is running: 无法连接服务器，请检查地址，以及服务是否已启动
through the proxy {}: 经代理 {}

nearly repeats {}: 与 {} 几乎重复
repeats {}: 与 {} 重复
its key conflicts with {}: 答案与 {} 矛盾
its reference belongs to {}: 参考答案属于 {}
its key looks wrong: 答案疑似有误
its key contradicts its own explanation: 答案与本题的解析矛盾
it has one key, but its explanation supports several options: 只有一个答案，但解析支持多个选项
its stem names the answer: 题干中含有答案
in the workbook, its stem ends with a copy of the keyed option: 工作簿中的题干末尾重复了正确选项
its options belong to another question: 选项属于另一道题
it refers to an earlier step that is missing: 题目依赖的前一问缺失
it describes a case but makes no claim to judge: 只描述了病例，没有可供判断的说法
it reads like a question about an adult: 题目内容像是针对成人的
(model-labelled): （由模型标注）

difficulty table {} (panel of {}): 难度表 {}（由 {} 个模型标定）
难度系数 column {}, read as Dc: 表格的难度系数列 {}（数值越大越难）
难度系数 column {}, read as a pass rate: 表格的难度系数列 {}（视为通过率）

grades supplied by people: 人工评分
" (rubric {})": （评分标准 {}）
", fallback {}": ，备用 {}
", run locally": ，在本地运行
unweighted: 未加权

Always 对: 全答“对”
Always 错: 全答“错”
Always C: 全选 C
Longest option: 选最长的选项
Random order: 随机配对
Copy the candidates' order: 照抄备选答案的顺序
One candidate everywhere: 每题填同一个答案
