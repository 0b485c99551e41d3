"""The ways in which people spell a sheet's columns, question types and disease groups."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import TypeVar

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.core.rows import Layout, Origin
from pediabench_lm.core.text import comparable

Named = TypeVar("Named")

_REPORT_HEADINGS = ("Outcome", "Possible", "Reading")  # these mark our own report.xlsx
_LONGEST_NAME = 80
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】")
_PUNCTUATION = re.compile(r"[\W_]")


class Column(str, Enum):
    """A column of a sheet. Its value is the heading that we write, which outranks the others."""

    ID = "id"
    TYPE = "题型"
    GROUP = "疾病组"
    KEY = "正确回答"
    REPLY = "模型回答"
    DIFFICULTY = "难度系数"
    GRADE = "人工评分"
    FINISH = "finish"
    MODEL = "模型名称"
    PROMPT = "prompt"
    STAMP = "template"

    def __str__(self) -> str:
        return str(self.value)


def plain_name(name: str) -> str:
    """A name without case, width, spaces, punctuation or a remark in brackets."""
    name = name.strip()
    if len(name) > _LONGEST_NAME:
        return ""
    return _PUNCTUATION.sub("", _REMARK.sub("", comparable(name).casefold()))


def by_spelling(spellings: dict[Named, str]) -> dict[str, Named]:
    """Turn lists of spellings, with spaces between, into a table to look a name up in."""
    return {plain_name(name): named for named, names in spellings.items() for name in names.split()}


_COLUMNS = {plain_name(column.value): column for column in Column} | by_spelling(
    {
        Column.ID: "question_id qid 题目id",
        Column.TYPE: "題型 题目类型 问题类型 类型 type question_type",
        Column.GROUP: "疾病組 疾病组别 疾病分组 疾病类别 疾病分类 group "
        "disease_group disease_groups",
        Column.KEY: "正確回答 正确答案 正確答案 标准答案 参考答案 key answer_key correct_answer "
        "reference reference_answer gold ground_truth",
        Column.REPLY: "模型答案 模型回复 模型回覆 模型输出 reply response prediction model_answer "
        "model_reply model_response model_output",
        Column.DIFFICULTY: "難度係數 difficulty difficulty_coefficient dc",
        Column.GRADE: "评分 評分 得分 分数 人工打分 人工得分 专家评分 综合评分 总得分 grade score "
        "human_grade human_score",
        Column.FINISH: "finish_reason 结束原因",
        Column.MODEL: "模型 模型名 model model_name",
        Column.PROMPT: "提示词",
    }
)

_TYPES = {
    plain_name(name): kind
    for kind in QuestionType
    for name in (kind.value, kind.english, kind.chinese)
} | by_spelling(
    {
        QuestionType.TOF: "判断 判斷題 是非题 对错题 正误题 true_false tf",
        QuestionType.MC: "选择 選擇題 单选 单选题 多选 多选题 单项选择题 多项选择题 mcq choice "
        "single_choice multi_select a1 a2 a3 a4 a1型题 a2型题 a3型题 a4型题 x型题",
        QuestionType.PA: "配对 配對題 连线 连线题 連線題 匹配题 配伍题 matching",
        QuestionType.ES: "简答 簡答題 问答题 论述题 名词解释 short_answer essay_short_answer",
        QuestionType.CA: "案例 案例題 案例分析 案例分析题 病例题 病例分析 病例分析题 case",
    }
)

# Words that a group's Chinese name may or may not have. Names are compared without them.
_FILLER = re.compile("^(?:儿科|小儿|儿童)|系统|疾病|疾患|性|[与和及]|(?:病|科|组)$")
_GROUPS = {
    _FILLER.sub("", plain_name(name)): group
    for group in Group
    for name in (group.value, group.english, group.chinese)
} | by_spelling(
    {
        Group.DInS: "传染 infectious",
        Group.DRpS: "呼吸道 respiratory",
        Group.HCDA: "保健 基础保健 保健发育 保健发育行为 发育行为",
        Group.ECC: "急救 急诊 危重症 急危重症 emergency",
        Group.DImS: "免疫 immune",
        Group.EMD: "内分泌 遗传代谢 内分泌代谢 endocrine",
        Group.DNS: "nervous",
        Group.DRnS: "泌尿 肾 renal urinary_system",
        Group.DAS: "消化道 alimentary digestive_system",
        Group.DCS: "循环 cardiovascular",
        Group.DBS: "造血 blood",
        Group.ND: "新生儿新生儿 neonatal",
    }
)


@lru_cache(maxsize=1024)
def column_named(heading: str) -> Column | None:
    """The column that a heading stands for, in any known spelling."""
    return _COLUMNS.get(plain_name(heading))


@lru_cache(maxsize=1024)
def type_named(name: str) -> QuestionType | None:
    """The question type that a name stands for, in any known spelling."""
    return _TYPES.get(plain_name(name))


@lru_cache(maxsize=1024)
def group_named(name: str) -> Group | None:
    """The disease group that a name stands for, in any known spelling."""
    return _GROUPS.get(_FILLER.sub("", plain_name(name)))


class ReplyLayout(Layout):
    """The columns of a sheet of replies."""

    header_may_repeat = True
    needs = (
        f"A sheet of replies needs the columns {Column.REPLY} and {Column.ID}, or else "
        f"{Column.TYPE}, {Column.GROUP}, {Column.KEY} and {Column.REPLY}. `pediabench template` "
        "writes one to fill in. A review sheet goes to `review`, beside its run."
    )
    other_sheets: tuple[str, ...] = ()  # known to hold no table, and passed over in silence

    def column_named(self, heading: str) -> str | None:
        return column_named(heading)

    def is_enough(self, columns: set[str | None]) -> bool:
        return Column.REPLY in columns and (Column.ID in columns or Column.KEY in columns)

    def is_usual_heading(self, heading: str, column: str) -> bool:
        return plain_name(heading) == column

    def read_header(self, cells: Sequence[object], origin: Origin, number: int) -> dict[str, int]:
        if all(heading in cells for heading in _REPORT_HEADINGS):
            raise InputError(
                f"{origin.path} is a report, which does not record its data. "
                "Give the folder that holds it, or the replies that it was made from. "
                "If people graded in it, give it to `review`, beside that folder."
            )
        return super().read_header(cells, origin, number)
