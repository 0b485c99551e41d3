"""Reading an MC question's options from their one cell, and repairing its layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pediabench_lm.core.text import comparable, nfkc

LABELS = "ABCDEFGHIJ"
COPIED_OPTION = "last option copied into the stem"

_LETTERS = "ABCDEFGHIJabcdefghijＡＢＣＤＥＦＧＨＩＪａｂｃｄｅｆｇｈｉｊ"
_PLAIN_LABELS = {letter: nfkc(letter).upper() for letter in _LETTERS}
_LETTER = f"[{_LETTERS}]"
_CAPITAL = "[A-JＡ-Ｊ]"
_SPACE = r"[^\S\n]{0,20}"
# The forms of a label, surest first. Inside a line only a full stop counts: 维生素C、 is no label.
_AT_LINE_START = re.compile(rf"^{_SPACE}[(（]?({_LETTER}){_SPACE}([.．。，,、:：)）])", re.M)
_INSIDE_LINE = re.compile(rf"(?<!维生素)({_CAPITAL}){_SPACE}([.．])(?=\s{{0,20}}\S)")
_WITHOUT_SEPARATOR = re.compile(rf"^{_SPACE}({_CAPITAL})()(?![A-Za-z])", re.M)
# Four or five options, each on a line of its own.
_TEXT = r"[.．]([^\nA-FＡ-Ｆ]+)"
_REGULAR = re.compile(rf"A{_TEXT}\nB{_TEXT}\nC{_TEXT}\nD{_TEXT}(?:\nE{_TEXT})?")


@dataclass(frozen=True)
class RepairedChoice:
    """An MC question's stem and options, and the repairs that they needed."""

    stem: str
    options: dict[str, str]
    repairs: tuple[str, ...]
    stray_label: str | None = None  # it opens a line, but is repeated or out of order


def repair_choice(stem: str, cell: str) -> RepairedChoice:
    """Read an options cell. With no label to be found, there are no options."""
    if regular := _REGULAR.fullmatch(cell):  # most cells, and there is nothing to repair
        texts = map(str.strip, filter(None, regular.groups()))
        options = dict(zip(LABELS, texts, strict=False))
        if LABELS[len(options) - 1] not in stem:
            return RepairedChoice(stem, options, ())
    sure = list(_AT_LINE_START.finditer(cell))
    marks = _find_labels(cell, sure)
    if not marks:
        return RepairedChoice(stem, {}, ())
    repairs = [repair for mark in marks for repair in _label_repairs(mark)]
    if tail := cell[: marks[0].start()].strip():
        stem += tail
        repairs.append("stem's tail among the options")

    options = {}
    ends = [mark.start() for mark in marks[1:]] + [len(cell)]
    for mark, end in zip(marks, ends, strict=True):
        label, text = _label(mark), cell[mark.end() : end].strip()
        if "\n" in text:
            text = _unwrap(text)
            repairs.append("wrapped option")
        if repeated := re.match(rf"\d*{label}[.．](?=[^\x00-\x7f])", text):
            text = text[repeated.end() :]
            repairs.append("label repeated in its option")
        options[label] = text
    if "".join(options) != LABELS[: len(options)]:
        repairs.append("label skipped")

    last_label = list(options)[-1]
    trimmed = _without_copied_option(stem, last_label, options[last_label])
    if trimmed != stem:
        stem = trimmed
        repairs.append(COPIED_OPTION)
    used = {mark.start(1) for mark in marks}
    strays = [_label(mark) for mark in sure if mark.start(1) not in used and mark[2] in ".．"]
    return RepairedChoice(
        stem, options, tuple(dict.fromkeys(repairs)), strays[0] if strays else None
    )


def _label(mark: re.Match[str]) -> str:
    return _PLAIN_LABELS[mark[1]]


def _find_labels(cell: str, sure: list[re.Match[str]]) -> list[re.Match[str]]:
    """Find each label in turn, after the one before and ahead of any later one in `sure`.

    `sure` holds the labels that open a line and have a separator. A less sure form counts only if
    the label before it was found.
    """
    marks = sure.copy() if LABELS.startswith("".join(map(_label, sure))) else []
    in_turn = True  # the letter before this one was found
    for label in LABELS[len(marks) :]:
        start = marks[-1].end() if marks else 0
        ahead = [mark for mark in sure if mark.start() >= start]
        found = [mark for mark in ahead if _label(mark) == label]
        if not found and in_turn:
            end = min([len(cell)] + [mark.start() for mark in ahead if _label(mark) > label])
            unsure = (
                *_INSIDE_LINE.finditer(cell, start),
                *_WITHOUT_SEPARATOR.finditer(cell, start),
            )
            found = [mark for mark in unsure if _label(mark) == label and mark.start() < end]
        if not found and not ahead:
            break
        in_turn = bool(found)
        marks += found[:1]
    return marks


def _label_repairs(mark: re.Match[str]) -> Iterator[str]:
    """Name what is irregular about a label."""
    if mark.re is _INSIDE_LINE:
        yield "options run together"
    if not mark[2]:
        yield "label without a separator"
    elif mark[2] not in ".．":
        yield "label with another separator"
    if mark[1].islower():
        yield "lower-case label"


def _unwrap(text: str) -> str:
    """Join an option's lines. Chinese wraps without a space; English words need theirs back."""
    joined = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return re.sub(r"(?<=[A-Za-z])\n(?=[A-Za-z])", " ", joined).replace("\n", "")


def _without_copied_option(stem: str, label: str, text: str) -> str:
    """Remove a labelled copy of an option from the end of the stem."""
    for mark in re.finditer(rf"{label}{_SPACE}[.．]", stem):
        if mark.start() and comparable(stem[mark.end() :]) == comparable(text):
            return stem[: mark.start()].rstrip()
    return stem
