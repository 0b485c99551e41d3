"""Build the five demo workbooks from data/demo/questions.yaml, in the official files' format."""

import argparse
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import openpyxl
import yaml

from pediabench_lm.core.files import write_atomically
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.dataset.sources import DEMO_FOLDER, file_name

FIXED_PROPERTIES = (
    '<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/'
    'core-properties"/>'
)

Entry = dict[str, Any]
Row = list[str | None]


def group_cell(entry: Entry) -> str:
    return Group(entry["group"]).chinese


def key_cell(entry: Entry, key: str) -> str:
    return f"{key} " if entry.get("layout") == "padded_key" else key


def stem_and_options(entry: Entry) -> tuple[str, str]:
    """An MC entry's two cells, with the flaw that its `layout` names."""
    stem, layout = entry["question"], entry.get("layout")
    labels = ascii_uppercase.replace("B", "") if layout == "missing_b" else ascii_uppercase
    lines = [f"{label}.{text}" for label, text in zip(labels, entry["options"], strict=False)]
    match layout:
        case "indented":
            lines[1:] = [f"\u3000\u3000{line.replace('.', '. ', 1)}" for line in lines[1:]]
        case "run_together":
            lines[-3:] = ["".join(lines[-3:])]
        case "no_separator":
            lines = [line.replace(".", "", 1) for line in lines]
        case "chinese_separator":
            lines[1:] = [line.replace(".", "。", 1) for line in lines[1:]]
        case "lower_case_label":
            lines[2] = lines[2].replace("C", "c", 1)
        case "repeated_label":
            lines[0] = f"A.{lines[0]}"
        case "wrapped_option":
            lines[0] = f"{lines[0][:-4]}\n{lines[0][-4:]}"
        case "stem_tail":
            stem, tail = stem.rsplit("L，", 1)
            lines.insert(0, f"L.{tail}")
        case "copied_option":
            stem = f"{stem}\n{lines[-1]}"
        case None | "missing_b" | "padded_key":
            pass
        case _:
            raise ValueError(f"Unknown layout {layout!r} for the question {stem}")
    return stem, "\n".join(lines)


def true_false_rows(entries: list[Entry]) -> Iterator[Row]:
    yield ["Disease Groups", "questions", "answers", "explanations"]
    for entry in entries:
        key = key_cell(entry, entry["answer"])
        yield [group_cell(entry), entry["question"], key, entry.get("explanation")]


def choice_rows(entries: list[Entry]) -> Iterator[Row]:
    yield ["Disease Groups", "questions", "options", "answers", "explanations"]
    for entry in entries:
        key = key_cell(entry, entry["answer"])
        yield [group_cell(entry), *stem_and_options(entry), key, entry.get("explanation")]


def pairing_rows(entries: list[Entry]) -> Iterator[Row]:
    # The last name is misspelt in the official workbook.
    yield [
        *("disease groups", "question number", "questions"),
        *("answers", "disrupted answers", "explanlations"),
    ]
    for entry in entries:
        keys = [key_cell(entry, answer) for _, answer in entry["pairs"]]
        for index, (blank, _) in enumerate(entry["pairs"]):
            shown = keys[entry["order"][index] - 1]
            yield [group_cell(entry), f"问题{index + 1}", blank, keys[index], shown]


def essay_rows(entries: list[Entry]) -> Iterator[Row]:
    yield ["Disease Groups", "questions", "answers"]
    for entry in entries:
        yield [group_cell(entry), entry["question"], entry["answer"]]


def case_rows(entries: list[Entry]) -> Iterator[Row]:
    yield ["questions", "answers"]
    for entry in entries:
        yield [entry["question"], entry["answer"]]


def write_workbook(path: Path, rows: Iterator[Row]) -> None:
    """Write the same bytes on every run, since results record each workbook's hash."""
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = "Sheet1"
    for row in rows:
        sheet.append(row)
    saved = io.BytesIO()
    workbook.save(saved)
    # Repack without the clock's time, the platform's mark, or compression, which varies by zlib.
    packed = io.BytesIO()
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(packed, "w") as target:
        for name in sorted(source.namelist()):
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            is_dated = name == "docProps/core.xml"
            target.writestr(member, FIXED_PROPERTIES if is_dated else source.read(name))
    write_atomically(path, packed.getvalue())


def build_demo(out: Path) -> None:
    entries = yaml.safe_load((DEMO_FOLDER / "questions.yaml").read_text(encoding="utf-8"))
    rows_of = {
        QuestionType.TOF: true_false_rows,
        QuestionType.MC: choice_rows,
        QuestionType.PA: pairing_rows,
        QuestionType.ES: essay_rows,
        QuestionType.CA: case_rows,
    }
    for question_type, rows in rows_of.items():
        write_workbook(out / file_name(question_type), rows(entries[question_type.value]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEMO_FOLDER, help="the folder to write")
    build_demo(parser.parse_args().out)
