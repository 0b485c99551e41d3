"""The columns of a sheet that holds its own questions, with or without replies."""

import re
from collections.abc import Sequence
from enum import Enum

from pediabench_lm.core.rows import Origin, Row
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset.options import LABELS
from pediabench_lm.sheets.names import (
    Column,
    ReplyLayout,
    by_spelling,
    column_named,
    plain_name,
)


class Part(str, Enum):
    """A column with a part of a question. An option's own column is named by its letter."""

    QUESTION = "题目"
    CASE = "病例"
    OPTIONS = "选项"
    ANSWER = "答案"  # the key, unless a column has one of the surer names of Column.KEY
    GROUP = "分组"  # the same for Column.GROUP

    def __str__(self) -> str:
        return str(self.value)


_PARTS = by_spelling(
    {
        Part.QUESTION: "题目 題目 题干 題幹 问题 問題 试题 题目内容 试题内容 question questions "
        "question_text stem",
        Part.CASE: "病例 病历 案例 病例摘要 共用题干 材料 case context vignette",
        Part.OPTIONS: "选项 選項 备选答案 备选项 options option choices candidates",
        Part.ANSWER: "答案 正确选项 answer answers correct_option",
        Part.GROUP: "分组 组别 分类 类别 科室 专业 亚专业 章节 category subject topic specialty",
    }
)
_OPTION = re.compile("(?:选项|選項|备选答案|option|choice|op)?([a-j])(?:选项|選項|项)?")
# Nobody expects these to change a score, so they get no warning.
_REMARKS = re.compile("序号|编号|题号|解析|备注|来源|^(?:no|number|explanations?|notes?|source)$")
# In an exam, these may hold what a question is worth, and not what a reply earned.
_POINTS = ("分数", "score")
# Before a heading, in a row's columns.
_UNKNOWN, _REPEATED, _UNCLEAR = "unknown: ", "repeated: ", "unclear: "


class QuestionLayout(ReplyLayout):
    """A sheet of questions."""

    needs = (
        f"A sheet of questions needs the columns {Column.TYPE}, {Part.QUESTION} and 正确答案, "
        f"and {Part.OPTIONS} for multiple choice. `pediabench template --questions` writes one."
    )

    def column_named(self, heading: str) -> str | None:
        name = plain_name(heading)
        option = _OPTION.fullmatch(name)
        return column_named(heading) or _PARTS.get(name) or (option[1].upper() if option else None)

    def is_enough(self, columns: set[str | None]) -> bool:
        return Part.QUESTION in columns and (Column.KEY in columns or Part.ANSWER in columns)

    def read_header(self, cells: Sequence[object], origin: Origin, number: int) -> dict[str, int]:
        """Find every column. A repeated part is no fault yet: PediaBench's replies need none."""
        columns = ReplyLayout().read_header(cells, origin, number)
        for index, cell in enumerate(cells):
            if index == columns.get(Column.GRADE) and plain_name(str(cell)) in _POINTS:
                columns[_UNCLEAR + excerpt(str(cell))] = index
            if not isinstance(cell, str) or not cell.strip() or column_named(cell):
                continue
            part = self.column_named(cell)
            if part and part not in columns:
                columns[part] = index
            elif part and part != Part.GROUP:
                columns[_REPEATED + excerpt(cell)] = index
            elif not _REMARKS.search(plain_name(cell)):
                columns[_UNKNOWN + excerpt(cell)] = index
        return columns


class AnyReplyLayout(QuestionLayout):
    """A sheet of replies, which may hold their questions too."""

    needs = f"{ReplyLayout.needs} Questions without replies go to `pediabench run --questions`."

    def is_enough(self, columns: set[str | None]) -> bool:
        has_questions = Column.REPLY in columns and super().is_enough(columns)
        return has_questions or ReplyLayout().is_enough(columns)


def key_column(row: Row) -> str:
    return Column.KEY if Column.KEY in row.columns else Part.ANSWER


def group_column(row: Row) -> str:
    return Column.GROUP if Column.GROUP in row.columns else Part.GROUP


def option_columns(row: Row) -> list[str]:
    """The letters of the options that have a filled cell of their own."""
    return [label for label in LABELS if row.has(label)]


def unread_headings(row: Row) -> list[str]:
    """The headings of the row's filled cells that are not read. An unclear one is an error."""
    unread = [part for part in (Part.ANSWER, Part.GROUP) if row.has(part)]
    unread = [part for part in unread if part not in (key_column(row), group_column(row))]
    headings = list(map(str, unread))
    has_replies = Column.REPLY in row.columns
    for name in filter(row.has, row.columns):
        heading = str(name).partition(": ")[2] or str(name)
        cell = row._replace(columns={heading: row.columns[name]})
        if name.startswith(_REPEATED):
            cell.fail(
                heading, "is a second column of its kind. Remove it, or rename one of the two."
            )
        if name.startswith(_UNCLEAR) and has_replies:
            cell.fail(
                heading,
                f"may be a grade, or what the question is worth. Name it {Column.GRADE} or 分值.",
            )
        is_for_replies = name.startswith(_UNCLEAR) or name == Column.DIFFICULTY
        if name.startswith(_UNKNOWN) or (is_for_replies and not has_replies):
            headings.append(heading)
    return headings
