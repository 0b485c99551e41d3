"""Searching training files for the benchmark's questions."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pediabench_lm import __version__
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, explain_write_errors, json_text, utf8
from pediabench_lm.core.formats import read_document
from pediabench_lm.core.messages import Message, some
from pediabench_lm.core.outputs import write_output_file
from pediabench_lm.core.records import Progress, QuestionType, combine_versions, edition_notices
from pediabench_lm.dataset.workbooks import load_workbook
from pediabench_lm.overlap.corpus import TrainingFile, list_files
from pediabench_lm.overlap.lists import Found, Overlap, Place, SearchedFile
from pediabench_lm.overlap.matching import Match
from pediabench_lm.overlap.patterns import Index
from pediabench_lm.report.plain_text import paragraph

MOST_PLACES = 5  # for each question
_MOST_SHOWN = 10
_BATCH_CHARACTERS = 200_000


def find_overlap(
    files: str | Path | Iterable[str | Path],
    out: str | Path | None = None,
    *,
    source: str | Path | None = None,
    progress: Progress | None = None,
) -> Overlap:
    """Find the benchmark's questions in training files.

    Args:
        files: JSONL, JSON, CSV, TSV or Parquet files, or folders of them.
        out: Where to write the result, for a report that leaves those questions out.
        source: A folder of workbooks, or "demo". The default is PEDIABENCH_DATA.
        progress: Called with the megabytes read, their total and a note.
    """
    named = [files] if isinstance(files, str | Path) else files
    paths, skipped = list_files(Path(name).expanduser() for name in named)
    if out is not None:
        out = Path(out).expanduser()
        _check_out(out)
        paths = [path for path in paths if path.resolve() != out.resolve()]
    if not paths:
        raise InputError("There is no file to search. Name at least one training file.")
    books = [load_workbook(kind, source) for kind in QuestionType]
    questions = [question for book in books for question in book.questions]
    searched = [TrainingFile(path) for path in paths]

    rows: Counter[str] = Counter()
    places: defaultdict[str, list[Place]] = defaultdict(list)
    for file, row, match in _matches(Index(questions), searched, progress):
        name, evidence = match.pattern.question_id, match.pattern.evidence
        place = Place(file=file, row=row, evidence=evidence, similarity=round(match.similarity, 3))
        rows[name] += 1
        places[name] = sorted([*places[name], place], key=lambda p: -p.similarity)[:MOST_PLACES]

    data = combine_versions([book.version for book in books])
    notices = [*edition_notices(data.edition), *(n for file in searched for n in file.notices())]
    if skipped:
        notices.append(Message("overlap_skipped_files", files=some(list(map(str, skipped)))))
    result = Overlap(
        kind="overlap",
        searched_by=__version__,
        edition=data.edition,
        hashes=dict(data.hashes),
        searched_for={book.type: len(book.questions) for book in books},
        files=tuple(SearchedFile(file=str(f.path), rows=f.rows, unit=f.unit) for f in searched),
        notices=tuple(notices),
        questions={
            q.id: Found(rows=rows[q.id], places=tuple(places[q.id]))
            for q in questions
            if q.id in rows
        },
    )
    if out is not None:
        write_output_file(out, utf8(json_text(result.model_dump(mode="json"))))
    return result


def render_overlap(result: Overlap) -> str:
    """The counts by type, and the first few places. It quotes no question."""
    rows, found = sum(file.rows for file in result.files), result.questions
    lines = [
        f"Found {len(found):,} of {sum(result.searched_for.values()):,} questions "
        f"({result.edition} data). Files searched: {len(result.files):,}. Rows: {rows:,}."
    ]
    for kind, size in result.searched_for.items():
        count = sum(name.startswith(f"{kind}-") for name in found)
        lines.append(f"  {kind.label:<3} {count:>5,} of {size:>5,}")
    units = {file.file: file.unit for file in result.files}
    if found:
        lines.append("")
    for name in list(found)[:_MOST_SHOWN]:
        place = found[name].places[0]
        lines.append(
            f"  {name:<8}  {place.file}, {units[place.file]} {place.row}: "
            f"{place.evidence.replace('_', ' ')}, {place.similarity:.0%} alike"
        )
    if len(found) > _MOST_SHOWN:
        lines.append(f"  and {len(found) - _MOST_SHOWN:,} more")
    return "\n".join([*lines, "", paragraph(Message("overlap_search_limits"))])


def _check_out(out: Path) -> None:
    """Check that the result can be written. This comes first, since a search can take long."""
    if out.exists():
        try:
            read_document(Overlap, out)
        except InputError:
            raise InputError(
                f"{out} exists and is not the result of a search. Choose another `out`."
            ) from None
    with explain_write_errors(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(out.parent, os.W_OK):
            raise PermissionError("Permission denied")


def _matches(
    index: Index, files: list[TrainingFile], progress: Progress | None
) -> Iterator[tuple[str, int, Match]]:
    """Search the files, and give each match with its file and row number."""
    sizes = [file.path.stat().st_size for file in files]
    done, total = 0, sum(sizes)
    for file, size in zip(files, sizes, strict=True):
        for numbers, texts in _batches(file):
            for position, matches in index.search(texts):
                for match in matches:
                    yield str(file.path), numbers[position], match
            if progress:
                note = f"{file.path.name}, {file.rows:,} rows"
                progress(_megabytes(done + file.bytes_read), _megabytes(total), note)
        done += size


def _megabytes(size: int) -> int:
    return math.ceil(size / MEGABYTE)


def _batches(rows: Iterable[tuple[int, str]]) -> Iterator[tuple[list[int], list[str]]]:
    """Group rows into batches, each as its rows' numbers and their texts."""
    numbers, texts, size = [], [], 0
    for number, text in rows:
        numbers.append(number)
        texts.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            yield numbers, texts
            numbers, texts, size = [], [], 0
    if texts:
        yield numbers, texts
