"""Sheets of replies in the authors' layout, saved in several ways."""

import csv
import io
import json
import subprocess
import zipfile
from shutil import which

import openpyxl
import pytest

from pediabench_lm.core.records import JUDGED_TYPES, WEIGHTED_TYPES, QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.run_reader import read_sheet
from tests.support.runs import right_reply, wrong_reply

HEADER = ["题型", "疾病组", "正确回答", "模型回答", "难度系数", "评分"]
TYPE, GROUP, KEY, REPLY, DIFFICULTY, GRADE = range(6)


def authors_table(per_type=3):
    """The header, and rows without ids. Every second reply is wrong."""
    rows = [list(HEADER)]
    for kind in QuestionType:
        for place, question in enumerate(load_questions(kind)[:per_type]):
            rows.append(
                [
                    kind.chinese,
                    question.group and question.group.chinese,
                    question.answer,
                    (wrong_reply if place % 2 else right_reply)(question),
                    (0.35, 0.2, 0.8)[place % 3] if kind in WEIGHTED_TYPES else None,
                    (4.5, 0, 3)[place % 3] if kind in JUDGED_TYPES else None,
                ]
            )
    return rows


def save_csv(path, rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding, "replace"))
    return path


def save_jsonl(path, rows, encoding="utf-8"):
    records = (dict(zip(rows[0], row, strict=False)) for row in rows[1:])
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_bytes("".join(lines).encode(encoding))
    return path


def save_xlsx(path, sheets, edit=None):
    """`sheets` is one sheet's rows, or several by name. `edit` gets openpyxl's last sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(path)
    return path


def with_parts(content, parts):
    """A workbook's bytes, with some parts replaced. A part is bytes, or an iterable of them."""
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name, part in ({name: old.read(name) for name in old.namelist()} | parts).items():
            with new.open(name, "w") as file:
                file.writelines([part] if isinstance(part, bytes) else part)
    return packed.getvalue()


def contents(path):
    """All that a sheet's scores depend on."""
    run = read_sheet(path)
    provenance = run.provenance.model_copy(update={"notices": ()})
    return run.questions, run.replies, run.verdicts, run.difficulty_column, provenance


def resave(paths, target, folder):
    """Open files in LibreOffice and save them in `folder`. `target` is its --convert-to."""
    if not which("soffice"):
        pytest.skip("install LibreOffice to test files that it saved")
    profile = f"-env:UserInstallation={(folder.parent / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", folder]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=120)
    return [folder / f"{path.stem}.{target.partition(':')[0]}" for path in paths]
