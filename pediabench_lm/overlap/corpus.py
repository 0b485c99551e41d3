"""Reading the text of each row of a training file, as a stream, whatever its layout."""

import csv
import html
import inspect
import io
import json
import math
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import ijson
import pyarrow
from pyarrow import parquet

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import (
    MAX_LINE_BYTES,
    MEGABYTE,
    check_size,
    explain_read_errors,
    not_text,
    text_encoding,
    walk_folder,
)
from pediabench_lm.core.messages import Message
from pediabench_lm.core.text import excerpt
from pediabench_lm.overlap.lists import Unit

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_FORMATS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
_ACCEPTED = "Give .jsonl, .json, .csv, .tsv or .parquet files. Text may be in .gz, .bz2 or .zst."
_MOST_CHARACTERS = MAX_LINE_BYTES  # of a line or a cell
_MOST_ITEM_BYTES = 512 * MEGABYTE  # one object may hold all of a file's records
_BLOCK = MEGABYTE
_OPEN_QUOTE = "a quotation mark in the next row is never closed"
_CLOSE_QUOTE = 'Close it, or put that cell in quotes and write each " inside it twice'
_PARQUET_ROWS = 32  # a row can be a whole book
_LONG_FIELD = 1_000  # characters
_LARGE_OBJECT = 10_000  # bytes. A file's only object, if larger, holds many records

_JSON = json.JSONDecoder(strict=False)
# Python's json allows these, and NaN, but ijson does not. No question has any of them.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_TAG = re.compile(r"</?(?:br|p|div|span|su[bp]|[biu]|em|strong|li)\b[^<>]{0,80}>", re.IGNORECASE)
_CHINESE = re.compile("[一-鿿]")


def list_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to search, each once, and the files in folders that are of no known format."""
    files: dict[Path, Path] = {}
    skipped = []
    for path in paths:
        with explain_read_errors(path):
            if path.is_dir():
                inside = [folder / name for folder, names in walk_folder(path) for name in names]
                skipped += [file for file in inside if not _format_of(file)]
            else:
                check_size(path, math.inf)
                inside = [path]
            known = [file for file in inside if _format_of(file)]
            for file in known:
                check_size(file, math.inf)  # a link may lead nowhere
        if not known:
            raise InputError(f"{path} has no format that can be searched. {_ACCEPTED}")
        files |= {file.resolve(): file for file in known}
    return list(files.values()), skipped


def text_of(value: Any) -> str:
    """All the text in a record, at any depth, without escapes and HTML."""
    fields: list[str] = []
    _collect_text(value, fields)
    text = "\n".join(fields)
    if len(text) > 2 * _LONG_FIELD and len(fields) > 2:
        # Long reasoning can stand between a stem and its options, so they also go side by side.
        short = [field for field in fields if len(field) < _LONG_FIELD]
        if len(short) < len(fields):
            text = "\n".join([text, *short])
    if "\\" in text:  # JSON inside a string or a cell
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return _TAG.sub("", html.unescape(text)).strip()


class TrainingFile:
    """One file to search. Iterating gives each row's number and text, and updates the counts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unit: Unit = "row"
        self.rows = 0  # that hold any text
        self.bytes_read = 0
        self._last_number = 0  # of the last row read, for errors
        self._has_chinese = False
        self._damaged = self._first_damaged = 0

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with explain_read_errors(self.path), self.path.open("rb") as file:
            try:
                for number, value in self._values(file):
                    self._last_number = number
                    if text := text_of(value):
                        self.rows += 1
                        self.bytes_read = file.tell()
                        self._has_chinese = self._has_chinese or bool(_CHINESE.search(text))
                        yield number, text
            except UnicodeError:
                raise self._unreadable("its encoding changes", "Save it as UTF-8") from None
            except csv.Error:
                problem = f"a cell has over {_MOST_CHARACTERS:,} characters, or {_OPEN_QUOTE}"
                raise self._unreadable(problem, _CLOSE_QUOTE) from None
            except ijson.JSONError:
                fix = "Restore the file, or save it as JSONL"
                raise self._unreadable("the next item is damaged", fix) from None
            except (OSError, RecursionError, pyarrow.ArrowException) as error:
                raise self._unreadable(str(error), "Copy it or write it again") from None

    def notices(self) -> Iterator[Message]:
        """Warnings about the file, once it has been read."""
        if self._damaged:
            yield Message(
                "overlap_damaged_lines",
                file=str(self.path),
                count=self._damaged,
                first=self._first_damaged,
            )
        if not self._has_chinese:
            yield Message("overlap_no_chinese", file=str(self.path))

    def _unreadable(self, problem: str, fix: str) -> InputError:
        place = f" past {self.unit} {self._last_number}" if self._last_number else ""
        return InputError(f"Cannot read {self.path}{place}: {excerpt(problem, 150)}. {fix}.")

    def _values(self, file: BinaryIO) -> Iterator[tuple[int, Any]]:
        """Each record with its number, parsed as the file's format asks."""
        suffix = _format_of(self.path)
        if suffix == ".parquet":
            yield from enumerate(_parquet_rows(file), 1)
            return
        codec = _CODECS.get(self.path.suffix.lower())
        stream = io.BufferedReader(pyarrow.input_stream(file, compression=codec), _BLOCK)
        head = stream.peek(_BLOCK)
        encoding = self._encoding(head)
        start = head.decode(encoding, "ignore").lstrip()
        # The wrapper closes the file when it is dropped, so it stays here until the last row.
        with io.TextIOWrapper(stream, encoding) as text:
            if suffix in (".csv", ".tsv"):
                yield from enumerate(self._csv_rows(text, start), 1)
            elif _is_json_lines(start, suffix):
                self.unit = "line"
                yield from self._json_lines(text)
            elif start:
                self.unit = "item"
                yield from enumerate(self._json_items(text, start), 1)

    def _encoding(self, head: bytes) -> str:
        # A block may end up to three bytes into a character.
        cuts = range(4) if len(head) == _BLOCK else [0]
        found = {text_encoding(head[: len(head) - cut]) for cut in cuts}
        if "utf_8" in found:
            return "utf_8_sig"
        encoding = next(filter(None, found), None)
        if encoding is None:
            raise not_text(self.path)
        return encoding

    def _lines(self, text: TextIO) -> Generator[str, None, None]:
        while line := text.readline(_MOST_CHARACTERS):
            if len(line) == _MOST_CHARACTERS:
                raise self._line_too_long()
            yield line

    def _line_too_long(self) -> InputError:
        problem = f"one {self.unit} has over {_MOST_CHARACTERS:,} characters"
        return self._unreadable(problem, "Save it as JSONL, with one record a line")

    def _json_lines(self, text: TextIO) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(self._lines(text), 1):
            try:
                yield number, _JSON.decode(line) if line.strip() else ""
            except (ValueError, RecursionError):
                if not self._damaged:
                    self._first_damaged = number
                self._damaged += 1
                yield number, line

    def _json_items(self, text: TextIO, start: str) -> Iterator[Any]:
        """The items of an array, or objects that follow one another."""
        source, is_array = _StrictJson(text, self._item_too_large), start.startswith("[")
        prefix = "item" if is_array else ""
        items = ijson.items(source, prefix, multiple_values=True, buf_size=8 * _BLOCK)
        if not is_array:
            first = list(islice(items, 2))
            is_alone = len(first) == 1 and isinstance(first[0], dict)
            if is_alone and source.bytes_in_item > _LARGE_OBJECT:
                items = _records_in(first[0])
            else:
                items = chain(first, items)
        for item in items:
            source.bytes_in_item = 0
            yield item

    def _item_too_large(self) -> InputError:
        problem = f"one item has over {_MOST_ITEM_BYTES // MEGABYTE} MB"
        return self._unreadable(problem, "Save it as JSONL, with one record a line")

    def _csv_rows(self, text: TextIO, start: str) -> Iterator[list[str]]:
        # Cells are searched together, so the delimiter only matters for finding quoted line breaks.
        delimiter = max(",\t;|", key=lambda mark: start.count(f'{mark}"') + start.count(f'"{mark}'))
        previous_limit = csv.field_size_limit(_MOST_CHARACTERS)
        lines = self._lines(text)
        try:
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
                # Only inside a quoted cell does the reader ask for a line past the last.
                if inspect.getgeneratorstate(lines) == inspect.GEN_CLOSED:
                    raise self._unreadable(_OPEN_QUOTE, _CLOSE_QUOTE)
                yield row
        finally:
            csv.field_size_limit(previous_limit)


class _StrictJson:
    """JSON text as a file that ijson can read: in UTF-8, and without what only Python allows."""

    def __init__(self, text: TextIO, too_large: Callable[[], InputError]) -> None:
        self._text, self._too_large = text, too_large
        self.bytes_in_item = 0

    def read(self, size: int) -> bytes:
        block = self._text.read(size // 8)  # ijson takes at most `size` bytes
        # What is replaced below must not be cut in two, and holds no comma.
        for _ in range(size // 8):
            character = self._text.read(1)
            block += character
            if character in ("", ",") or not character.isascii():
                break
        content = block.encode().translate(_CONTROLS_AS_SPACES)
        self.bytes_in_item += len(content)
        if self.bytes_in_item > _MOST_ITEM_BYTES:
            raise self._too_large()
        content = content.replace(b"NaN", b"null").replace(b"Infinity", b"0")
        return _SURROGATE_ESCAPE.sub(rb"\\uff", content)


def _format_of(path: Path) -> str | None:
    """A file's suffix under any compression, or None if it cannot be searched."""
    is_compressed = path.suffix.lower() in _CODECS
    suffix = (path.with_suffix("") if is_compressed else path).suffix.lower()
    if suffix not in _FORMATS or (is_compressed and suffix == ".parquet"):
        return None
    return suffix


def _is_json_lines(start: str, suffix: str | None) -> bool:
    """Tell JSONL from JSON by how it starts, since each often has the other's suffix."""
    first, _, rest = start.partition("\n")
    if rest.strip():
        with suppress(ValueError):
            _, end = _JSON.raw_decode(start)
            if not first[end:].strip():  # the first record ends its line, or goes on past it
                return end <= len(first)
    is_array = re.match(r"\[\s*[\[{]", start) or (first.startswith("[") and not rest.strip())
    return suffix != ".json" and not is_array and first.strip() not in ("[", "{")


def _records_in(whole: dict[str, Any]) -> Iterator[Any]:
    """The records of {"data": [...]}, of an object keyed by id, or of a table of columns."""
    parts = list(whole.values())
    if all(isinstance(part, dict) and all(map(str.isdigit, part)) for part in parts):
        parts = [list(part.values()) for part in parts]  # as pandas writes columns
    lists = [part for part in parts if isinstance(part, list)]
    is_table = len(lists) == len(parts) and len(set(map(len, lists))) == 1
    if is_table and any(isinstance(cell, str) for column in lists for cell in column[:1]):
        return zip(*lists, strict=True)
    return chain(*lists, (part for part in parts if not isinstance(part, list)))


def _parquet_rows(file: BinaryIO) -> Iterator[dict[str, Any]]:
    # With a buffer, a row group is never read whole.
    table = parquet.ParquetFile(file, buffer_size=_BLOCK, pre_buffer=False)
    for batch in table.iter_batches(_PARQUET_ROWS, use_threads=False):
        yield from batch.to_pylist()


def _collect_text(value: Any, fields: list[str]) -> None:
    if isinstance(value, str):
        fields.append(value)
    elif isinstance(value, dict):
        for key, part in value.items():
            if not key.isascii():  # a question or an option can be a key
                fields.append(key)
            _collect_text(part, fields)
    elif isinstance(value, list | tuple):
        for part in value:
            _collect_text(part, fields)
    elif isinstance(value, bytes):
        with suppress(UnicodeDecodeError):  # an image
            fields.append(value.decode())
    elif type(value) in (int, float, Decimal):
        fields.append(str(value))
