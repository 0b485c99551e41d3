"""Writing a sheet to fill in: with replies from any other tool, or with one's own questions."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import explain_write_errors, json_line, utf8
from pediabench_lm.core.messages import Message
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.xlsx_writer import Table, write_workbook
from pediabench_lm.dataset.prompts import DEFAULT_STYLE, PromptStyle, load_prompt_style
from pediabench_lm.dataset.sources import as_types
from pediabench_lm.dataset.workbooks import Workbook, load_workbook
from pediabench_lm.sheets.entries import Stamp, read_stamp
from pediabench_lm.sheets.formats import Notes, read_rows
from pediabench_lm.sheets.names import Column

_NOTICE = "notice"
# The headings in order, each with its width in characters.
_WIDTHS = {
    Column.ID.value: 10,
    Column.TYPE.value: 9,
    Column.GROUP.value: 24,
    Column.PROMPT.value: 60,
    Column.REPLY.value: 40,
    Column.FINISH.value: 9,
    Column.GRADE.value: 11,
    Column.MODEL.value: 14,
    _NOTICE: 70,
    Column.STAMP.value: 30,
}
_TO_FILL_IN = (Column.REPLY, Column.FINISH, Column.GRADE, Column.MODEL)

_QUESTION_WIDTHS = {"题型": 9, "分组": 12, "题目": 50, "选项": 28, "正确答案": 44, "备注": 44}
_EXAMPLE = "示例，由模型编写，可删除。A model-written example. "
EXAMPLES = tuple(
    dict(zip(_QUESTION_WIDTHS, cells, strict=True))
    for cells in (
        ("判断题", "儿童保健", "健康足月儿满一周岁时，体重约为出生时的三倍。", "", "对", _EXAMPLE),
        (
            "选择题",
            "儿童保健",
            "为预防佝偻病，婴儿每天应当补充的是",
            "A. 维生素A\nB. 维生素C\nC. 维生素D\nD. 叶酸",
            "C",
            _EXAMPLE + "多选题写 AC。For several answers, write AC.",
        ),
        (
            "配对题",
            "感染",
            "口腔里有柯氏斑\n草莓舌和帕氏线\n热退之后才出疹",
            "",
            "麻疹\n猩红热\n幼儿急疹",
            _EXAMPLE + "每行一对，提问时会打乱。One pair a line; they are shuffled when asked.",
        ),
        (
            "简答题",
            "消化",
            "孩子腹泻时，在家里应当怎样照护？",
            "",
            "用口服补液盐预防脱水；继续喂养；补锌；尿少、精神差或便血时及时就医。",
            _EXAMPLE,
        ),
        (
            "案例题",
            "呼吸",
            "男孩，2岁，夜里突然犬吠样咳嗽，声音嘶哑，吸气时有喉鸣。\n（1）最可能的诊断？\n（2）首要的治疗？",
            "",
            "（1）急性感染性喉炎。\n（2）保持气道通畅，给予糖皮质激素，重者雾化肾上腺素。",
            _EXAMPLE,
        ),
    )
)

_Records = Sequence[dict[str, str]]
_Writer = Callable[[Path, _Records], None]


def write_template(
    out: str | Path,
    types: Iterable[str] = QuestionType,
    prompt_style: str | Path = DEFAULT_STYLE,
) -> list[Workbook]:
    """Write .xlsx, .csv or .jsonl, by the suffix of `out`, and return the workbooks used."""
    path = Path(out).expanduser()
    write = _writer(path, "PediaBench", _WIDTHS)
    with explain_write_errors(path):
        if path.exists() and not _is_blank_template(path):
            raise InputError(
                f"{path} exists, and is not a blank template. Choose another `out`, or remove it."
            )
    style = load_prompt_style(prompt_style)
    books = [load_workbook(kind) for kind in as_types(types)]
    write(path, [record for book in books for record in _records(book, style)])
    return books


def write_question_template(out: str | Path, types: Iterable[str] = QuestionType) -> None:
    """Write a sheet for a user's own questions, with an example of each type."""
    path = Path(out).expanduser()
    write = _writer(path, "Questions", _QUESTION_WIDTHS)
    with explain_write_errors(path):
        if path.exists():
            raise InputError(f"{path} exists, and may hold your questions. Choose another `out`.")
    wanted = [kind.chinese for kind in as_types(types)]
    write(path, [example for example in EXAMPLES if example[Column.TYPE] in wanted])


def _writer(path: Path, title: str, widths: Mapping[str, int]) -> _Writer:
    """Choose how to write the records, by the file's suffix."""

    def write_xlsx(path: Path, records: _Records) -> None:
        rows = (list(record.values()) for record in records)
        write_workbook(path, [Table(title, list(widths), rows, tuple(widths.values()))])

    writers = {".xlsx": write_xlsx, ".csv": _write_csv, ".jsonl": _write_jsonl}
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _records(book: Workbook, style: PromptStyle) -> Iterator[dict[str, str]]:
    stamp = Stamp(book.edition, book.sha256, style.name, style.fingerprint(book.type))
    warning = Message("demo" if book.edition == "demo" else "template_official_text")
    notice = f"{warning.english} {warning.chinese}"
    for question in book.questions:
        yield dict.fromkeys(_WIDTHS, "") | {
            Column.ID.value: question.id,
            Column.TYPE.value: book.type.chinese,
            Column.GROUP.value: question.group.chinese if question.group else "",
            Column.PROMPT.value: style.render(question),
            _NOTICE: notice,
            Column.STAMP.value: str(stamp),
        }


def _write_csv(path: Path, records: _Records) -> None:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    write_output_file(path, utf8(text.getvalue()))


def _write_jsonl(path: Path, records: _Records) -> None:
    write_output_file(path, map(json_line, records))


def _is_blank_template(path: Path) -> bool:
    notes = Notes(path.name)
    try:
        rows = read_rows(path, notes)
        return bool(rows) and all(map(_is_blank, rows)) and not notes.written()
    except InputError:
        return False


def _is_blank(row: Row) -> bool:
    """Whether nothing has been typed in a template's row, even in a column of the user's own."""
    known = sum(row.has(column) for column in Column if column not in _TO_FILL_IN)
    filled = sum(map(is_filled, row.cells))
    return read_stamp(row) is not None and filled == known + 1  # the one more is the notice
