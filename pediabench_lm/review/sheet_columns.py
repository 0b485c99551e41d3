"""The columns of a sheet of people's grades, and the hidden code that says what a row is.

With the code, a sheet needs no other file, and its rows may be sorted or copied. It is scrambled so
that nobody sees the judge's grade by accident. It is not a secret.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import check_format_version
from pediabench_lm.core.records import Question
from pediabench_lm.core.rows import Layout, Origin, Row
from pediabench_lm.core.text import comparable, excerpt, nfkc
from pediabench_lm.core.xlsx_writer import cell_name, cell_text
from pediabench_lm.review.records import PersonsGrade, text_fingerprint
from pediabench_lm.sheets.names import Column, ReplyLayout, column_named

# The headings of a review sheet.
CODE = "核对码"
NUMBER, QUESTION, REFERENCE, ANSWER = "序号", "题目", "参考答案", "回答"
FULL_MARKS, GRADE, COMMENT, RATER = "满分", "评分", "备注", "评分人"

# Recognising the headings that users write.
_LONGEST_HEADING = 60
_REPORT_HEADINGS = ("Graded by", "Jurors' grades")
_RATER = re.compile("评分[人者员]|评分医[生师]|[评阅][审卷]人|rater|reviewer|grader")
_COMMENT = re.compile("备注|備註|意见|评语|理由|说明|comment|note|remark")
_GRADE = re.compile(r"[评評打得给][分]|分数|grade|score|rating")
# Such as 张三评分 and "grade 2", but not qwen评分 or bert_score.
_UNQUALIFIED = re.compile(rf"[^a-z]*(?:{_GRADE.pattern})")
_PERSON = re.compile(
    r"人工|医[生师]|大夫|主任|教授|专家|评分[人者员]|human|rater|reviewer|clinician|doctor|\bdr\b"
)
_NOT_A_PERSONS_GRADE = re.compile(
    "模型|机器|自动|裁判|judge|juror|gpt|llm|model|auto|(?<![a-z])ai(?![a-z])|graded by"
    "|平均|均分|分差|差值|mean|average|diff|标准|完整|流畅|准确|completeness|fluency|accuracy"
    "|时间|日期|姓名|签名|date|time|name"
)

# The hidden code.
_CODE_VERSION = 1
_CODE_FORM = re.compile(r"pediabench-review/(\d{1,4})/([0-9a-f]{16})((?:[0-9a-f]{2})+)")
_CODE_LENGTH = 200  # of every row's code before it is scrambled, so that its length tells nothing
_GRADE_FIELDS = ("id", "type", "answer", "characters")
_DRAWN_FIELDS = (
    *("sheet", "number", "place", "count", "population"),
    *("edition", "group", "judge", "judge_score"),
)


class GradeColumn(NamedTuple):
    """One rater's column, and the columns of that rater's comments."""

    heading: str
    comments: tuple[str, ...]
    is_plain: bool  # the first whose heading names nobody


class ReviewLayout(ReplyLayout):
    """Finds the header of a review sheet, or of another sheet with people's grades."""

    needs = (
        "Give a sheet from `pediabench review`, or one with the columns "
        f"{Column.ID}, {Column.REPLY} and {Column.GRADE}."
    )
    other_sheets = ("Summary", "Review")  # of a report's workbook

    def column_named(self, heading: str) -> str | None:
        return _column_named(heading) if len(heading) <= _LONGEST_HEADING else None

    def is_enough(self, columns: set[str | None]) -> bool:
        return CODE in columns or columns >= {FULL_MARKS, ANSWER} or super().is_enough(columns)

    def read_header(self, cells: Sequence[object], origin: Origin, number: int) -> dict[str, int]:
        """Find the known columns, and keep the rest by heading, since any may be a rater's."""
        columns = Layout.read_header(self, cells, origin, number)
        if FULL_MARKS in columns and ANSWER in columns and CODE not in columns:
            raise InputError(
                f"{origin.path}, {origin.place(number)}: the hidden column {CODE} is gone, and it "
                "says which answer each row holds. Copy the grades into the sheet that "
                "`pediabench review` wrote."
            )
        if CODE in columns and ANSWER not in columns:
            raise InputError(
                f"{origin.path}, {origin.place(number)}: the column {ANSWER} is gone, so nobody "
                "can tell what was graded. Put it back under that heading."
            )
        for index, cell in enumerate(cells):
            heading = excerpt(cell, _LONGEST_HEADING) if isinstance(cell, str) else ""
            if index not in columns.values():
                letter = cell_name(1, index + 1)[:-1]
                is_free = heading and heading not in columns
                columns[heading if is_free else f"{heading} {letter}".strip()] = index
        return columns


def grade_columns(columns: Mapping[str, int]) -> tuple[list[GradeColumn], list[str]]:
    """The raters' columns, and the headings of those that might be mistaken for one."""
    plain = {h: nfkc(h).casefold() for h in sorted(columns, key=columns.__getitem__)}
    plain = {h: text for h, text in plain.items() if not _column_named(h)}
    comments = [h for h, text in plain.items() if _COMMENT.search(text)]
    named = [h for h, text in plain.items() if _GRADE.search(text) or _PERSON.search(text)]
    named = [h for h in named if h not in comments]
    grades = [h for h in named if _PERSON.search(plain[h]) or _UNQUALIFIED.match(plain[h])]
    grades = [h for h in grades if not _NOT_A_PERSONS_GRADE.search(plain[h])]
    if CODE not in columns:
        # Beside a column that says it is a person's, a bare "score" may well be a judge's.
        grades = [h for h in grades if _PERSON.search(plain[h])] or grades
    unnamed = next((h for h in grades if comparable(h) in (GRADE, Column.GRADE)), None)

    def owner(comment: str) -> str:
        """The nearest grade column to the left of a comment column, or else the first."""
        return next((h for h in reversed(grades) if columns[h] < columns[comment]), grades[0])

    found = [
        GradeColumn(h, tuple(c for c in comments if owner(c) == h), h == unnamed) for h in grades
    ]
    doubtful = plain if CODE in columns else [h for h in named if h not in _REPORT_HEADINGS]
    return found, [h for h in doubtful if h not in (*grades, *comments, NUMBER)]


def continued(heading: str, part: int) -> str:
    """The heading of a column that takes the rest of a text too long for one row."""
    return f"{heading}续{part}"


def continues_in(heading: str) -> str:
    """What ends a cell whose text goes on."""
    return f"\n▶未完，见右侧的{heading}列"


def question_fingerprint(question: Question) -> str:
    """Fingerprint a question's text and reference as the sheet shows them."""
    return text_fingerprint(cell_text(question.text) + cell_text(question.answer))


def write_code(blank: PersonsGrade, question: Question) -> str:
    """Encode a blank grade as its row's hidden code."""
    fields = blank.model_dump(mode="json")
    own = [fields[name] for name in _GRADE_FIELDS]
    drawn = [fields["drawn"][name] for name in _DRAWN_FIELDS]
    plain = json.dumps([own, drawn, question_fingerprint(question)]).ljust(_CODE_LENGTH).encode()
    checksum = _checksum(plain)
    return f"pediabench-review/{_CODE_VERSION}/{checksum}{_scramble(plain, checksum).hex()}"


def read_code(row: Row) -> tuple[PersonsGrade, str]:
    """Decode a row's code: its blank grade, and the fingerprint of its question and reference."""
    match = _CODE_FORM.fullmatch(comparable(row.text(CODE)).lower().removeprefix("'"))
    if match:
        version, checksum, scrambled = match.groups()
        check_format_version({"format_version": int(version)}, row.origin.path, _CODE_VERSION)
        plain = _scramble(bytes.fromhex(scrambled), checksum)
        with suppress(ValueError, TypeError, RecursionError):
            if _checksum(plain) == checksum:
                own, drawn, question = json.loads(plain)
                fields = dict(zip(_GRADE_FIELDS, own, strict=True))
                fields["drawn"] = dict(zip(_DRAWN_FIELDS, drawn, strict=True))
                return PersonsGrade.model_validate(fields), question
    return row.fail(
        CODE,
        "is missing or was changed. It is a hidden column. Copy the row back from the sheet that "
        "`pediabench review` wrote, or remove the row if someone added it.",
    )


@lru_cache(maxsize=1024)
def _column_named(heading: str) -> str | None:
    plain = comparable(heading).casefold()
    if plain in (CODE, QUESTION, ANSWER, FULL_MARKS) or re.fullmatch(r"\w+续\d+", plain):
        return plain
    if _RATER.fullmatch(plain):
        return RATER
    column = column_named(heading)
    return None if column is Column.GRADE else column  # `grade_columns` finds those


def _checksum(plain: bytes) -> str:
    return hashlib.sha256(plain).hexdigest()[:16]


def _scramble(content: bytes, checksum: str) -> bytes:
    """Scramble bytes, or unscramble them: the two are the same step."""
    mask = hashlib.shake_128(checksum.encode()).digest(len(content))
    return bytes(a ^ b for a, b in zip(content, mask, strict=True))
