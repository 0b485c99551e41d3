"""A model-written exam of 30 questions with groups of its own, and models that sit it."""

import csv
import json

from pediabench_lm.core.xlsx_writer import Table, write_workbook
from tests.support.judges import clauses_given, judge_by

HEADER = ["题型", "分组", "题目", "选项", "正确答案"]
_ROWS = """
判断题|儿外科|肠套叠患儿的典型大便呈果酱样。||对
判断题|儿外科|肥厚性幽门狭窄患儿的呕吐物常含胆汁。||错
判断题|儿童皮肤|婴儿湿疹的基础护理是每天充分保湿。||对
判断题|儿童皮肤|脓疱疮没有传染性，患儿可以照常入托。||错
判断题|PICU|给婴儿做胸外按压，深度约为四厘米。||对
判断题|PICU|只要血压正常，就可以排除小儿休克。||错
选择题|儿外科|八月龄男婴阵发哭闹伴血便，首选的检查是|腹部超声/胃镜/头颅磁共振/骨髓穿刺|A
选择题|儿外科|先天性巨结肠的病变肠段缺少的是|杯状细胞/神经节细胞/平滑肌/淋巴滤泡|B
选择题|儿外科|少年阴囊突发剧痛，最先要排除的是|鞘膜积液/包茎/睾丸扭转/隐睾|C
选择题|儿外科|筛查三月龄婴儿髋关节发育不良宜用|骨扫描/关节镜/肌电图/髋部超声|D
选择题|儿童皮肤|治疗高风险婴儿血管瘤的一线口服药是|普萘洛尔/阿莫西林/氯雷他定/布洛芬|A
选择题|儿童皮肤|外用治疗疥疮的扑灭司林乳膏，常用浓度是|50%/5%/25%/75%|B
选择题|儿童皮肤|幼儿躯干有中央凹陷的蜡样丘疹，应考虑|白癜风/银屑病/传染性软疣/荨麻疹|C
选择题|儿童皮肤|下列皮肤病中，由病毒引起的有|寻常疣/头癣/水痘/疥疮|AC
选择题|PICU|儿童严重过敏反应应当立即肌注|地塞米松/异丙嗪/呋塞米/肾上腺素|D
选择题|PICU|两人为婴儿复苏时，每两次通气配合的按压次数是|15/30/5/3|A
选择题|PICU|抢救时静脉通路建立失败，应当改用|皮下注射/骨髓腔通路/口服给药/灌肠|B
选择题|PICU|儿童首次电除颤，每千克体重给多少焦耳|20/10/2/0.1|C
配对题|儿外科|右上腹橄榄样包块/腹部腊肠样包块/麦氏点固定压痛||幽门狭窄/肠套叠/阑尾炎
配对题|儿童皮肤|蜜黄色结痂/指缝间的隧道/时起时消的风团||脓疱疮/疥疮/荨麻疹
配对题|PICU|吗啡过量/对乙酰氨基酚过量/有机磷农药中毒||纳洛酮/乙酰半胱氨酸/阿托品
简答题|儿外科|哪些肠套叠患儿不宜做空气灌肠？||已有腹膜炎；肠穿孔；休克未纠正。
简答题|儿外科|腹股沟疝嵌顿时家长会看到什么？||包块变硬不能回纳；哭闹不止；呕吐。
简答题|儿童皮肤|怎样预防婴儿的尿布皮炎？||勤换尿布；温水清洗后晾干；涂护臀膏。
简答题|儿童皮肤|孩子被热水烫到后，现场应当做什么？||流动凉水冲洗；小心除去衣物；干净敷料覆盖。
简答题|PICU|插管患儿血氧骤降，应当排查哪些原因？||导管移位；导管堵塞；气胸；设备故障。
简答题|PICU|哪些体征提示患儿组织灌注不足？||四肢发凉；毛细血管再充盈延长；尿量减少。
案例题|儿外科|九岁女孩脐周痛一天，现转到右下腹，伴低热。给出诊断和处理。||急性阑尾炎；禁食补液；抗感染并手术。
案例题|儿童皮肤|两岁男孩发热，皮肤大片红斑，轻擦即剥脱，黏膜完好。给出诊断和处理。||葡萄球菌烫伤样皮肤综合征；静脉抗菌药；保护创面。
案例题|PICU|一岁男孩吃花生时突然呛咳，不能发声，面色青紫。给出诊断和处理。||气道异物梗阻；立即腹部冲击；无反应则心肺复苏。
"""


def exam_rows():
    """The exam as our template has it."""
    rows = []
    for line in _ROWS.strip().splitlines():
        kind, group, text, options, key = line.replace("/", "\n").split("|")
        labelled = (f"{a}. {one}" for a, one in zip("ABCD", options.splitlines(), strict=False))
        rows.append([kind, group, text, "\n".join(labelled), key])
    return rows


def save(path, rows=None, header=HEADER, encoding="utf-8"):
    """Save rows in the format that the path's suffix names."""
    rows = exam_rows() if rows is None else rows
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".xlsx":
        write_workbook(path, [Table("Sheet1", header, rows)])
    elif path.suffix == ".csv":
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file).writerows([header, *rows])
    else:
        lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
        path.write_text("\n".join(lines))
    return path


def reply_to(row, knows=lambda group: group != "PICU"):
    """Right in the groups that it knows, where it names an option by its text, and else wrong."""
    kind, group, _, options, key = row
    if not knows(group):
        return {"对": "错", "错": "对"}.get(key, "我不知道。")
    if kind == "选择题" and len(key) == 1:
        return options.splitlines()["ABCD".index(key)][3:]
    if kind == "配对题":
        return "\n".join(f"{number}. {line}" for number, line in enumerate(key.splitlines(), 1))
    return key


def model_or_judge(request):
    """The model "strong" knows every group, and any other all but PICU."""
    if "<<<回答开始" in request.prompt:
        return judge_by(clauses_given)(request)
    asked = request.prompt.rpartition("题目：")[2]
    row = next((row for row in exam_rows() if row[2].partition("\n")[0] in asked), None)
    if not row:
        return "A"
    return reply_to(row, lambda group: True) if request.model == "strong" else reply_to(row)
