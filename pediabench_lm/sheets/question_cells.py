"""Reading one of a user's own questions from its row. What could be read in two ways is refused."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from pediabench_lm.core.garbled import GARBLED_ADVICE, is_garbled
from pediabench_lm.core.records import FALSE, TRUE, Group, Question, QuestionType
from pediabench_lm.core.rows import Row, is_filled
from pediabench_lm.core.text import comparable, encodable, excerpt, fingerprint, nfkc
from pediabench_lm.dataset.options import LABELS
from pediabench_lm.sheets.entries import letters_in, short_text, truth_in
from pediabench_lm.sheets.names import Column
from pediabench_lm.sheets.question_columns import Part, key_column, option_columns

_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff]")
_NUMBERING = re.compile(r"(?:问题)?[(（]?(\d{1,2})(?:[)）、]|[.．:：](?!\d))\s*")
_SINGLE_CHOICE = re.compile("单选|单项|single")
_SEVERAL_CHOICES = re.compile("多选|多项")
_PASTED_KEY = re.compile(r"(?:^|[\s【\[(（。])(?:正确|参考|标准)?(?:答案|解析)[:：】\]]+\s*\w")
_NO_GAP = "Leave no gap between options."
_WHERE_OPTIONS_GO = "Put each option on its own line, as 'A. text', or in the columns A to E."


def read_question(row: Row, kind: QuestionType, group: Group | None) -> Question:
    """Read a row's question, which has no id yet."""
    text, key = required_text(row, Part.QUESTION), required_text(row, key_column(row))
    question = Question("", kind, group, text, key)
    options = read_options(row)
    if kind is QuestionType.TOF:
        question = replace(question, answer=_true_or_false(row, key, options))
    elif kind is QuestionType.MC:
        question = _with_choices(row, question, options)
    elif kind is QuestionType.PA:
        question = _with_pairs(row, question, options)
    elif options:
        column = Part.OPTIONS if row.has(Part.OPTIONS) else next(iter(options))
        row.fail(column, f"is filled, but a {kind.chinese} has no options. Correct the row's type.")
    if any(map(_PASTED_KEY.search, (question.text, *question.options.values()))):
        row.fail(
            Part.QUESTION,
            "or its options hold an answer or an explanation, which the model would see. "
            "Move that to its own column.",
        )
    case = cell_text(row, Part.CASE)
    if case and kind is QuestionType.PA:
        row.fail(Part.CASE, "is filled, but a pairing set has no case. Put it in each line.")
    return replace(question, text=f"{case}\n{question.text}") if case else question


def cell_text(row: Row, column: str) -> str:
    """A cell's text, without what differs between ways of saving it. A JSON list gives lines."""
    text = encodable(row.text(column))
    if len(text) > 1 and is_garbled(text):
        row.fail(column, f"is {excerpt(text)}. {GARBLED_ADVICE}")
    if row.origin.record:
        text = _json_as_lines(row, column, text)
    lines = _INVISIBLE.sub("", text).replace("\xa0", " ").splitlines()
    return "\n".join(line.strip() for line in lines if line.strip())


def required_text(row: Row, column: str) -> str:
    text = cell_text(row, column)
    if not text:
        row.fail(column, "is empty. Fill it in, or remove the row.")
    return text


def read_options(row: Row) -> dict[str, str]:
    """A row's options by their letters, from their one cell or from a column each."""
    cell, labels = cell_text(row, Part.OPTIONS), option_columns(row)
    if cell and labels:
        row.fail(Part.OPTIONS, f"is filled, and so is the column {labels[0]}. Keep one of them.")
    if cell:
        return _labelled_options(row, Part.OPTIONS, cell) or _unlabelled_options(row, cell)
    for label in LABELS[: len(labels)]:
        if label not in labels:
            row.fail(label, f"is empty, but a later option is not. {_NO_GAP}")
    options = {label: _one_line(cell_text(row, label)) for label in labels}
    marks = [re.match(_label(label), text) for label, text in options.items()]
    if all(marks):  # each cell repeats its letter
        return {label: re.sub(_label(label), "", text, count=1) for label, text in options.items()}
    return options


def _json_as_lines(row: Row, column: str, text: str) -> str:
    value = None
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
    if isinstance(value, list):
        filled = [item for item in value if is_filled(item)]
        if column == Part.OPTIONS and filled != value[: len(filled)]:
            row.fail(column, f"has an empty item, so its letters are unclear. {_NO_GAP}")
        return "\n".join(_one_line(str(item)) for item in filled)
    if isinstance(value, dict):
        items = ((key, item) for key, item in sorted(value.items()) if is_filled(item))
        return "\n".join(_one_line(f"{key}. {item}") for key, item in items)
    return text


def _one_line(text: str) -> str:
    return text.replace("\n", " ")


def _label(letter: str) -> str:
    """The pattern of an option's label, in either case and either width."""
    forms = "".join(f"{one}{chr(ord(one) + 0xFEE0)}" for one in (letter, letter.lower()))
    return rf"[(（]?[{forms}] ?[.．、:：)）]\s*"


def _label_in_line(letter: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z])(?<!维生素){_label(letter)}")


def _labelled_options(row: Row, column: str, text: str) -> dict[str, str]:
    """Split a text that starts with option A. Without that label, there are no options."""
    first = re.match(_label("A"), text)
    if not first:
        return {}
    marks = [first]
    for letter in LABELS[1:]:
        start = marks[-1].end()
        mark = re.compile(rf"(?<=\n){_label(letter)}").search(text, start)
        if not mark:
            mark = _label_in_line(letter).search(text, start)
            if mark and not _is_surely_a_label(mark, marks):
                row.fail(
                    column,
                    f"has {excerpt(text[mark.start() :], 12)} inside a line, which may or may not "
                    "start an option. Give each option a column of its own: A, B, C and so on.",
                )
        if not mark:
            break
        marks.append(mark)
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    texts = [text[mark.end() : end] for mark, end in zip(marks, ends, strict=True)]
    later = (
        _label_in_line(letter).search(text, marks[-1].end()) for letter in LABELS[len(marks) :]
    )
    skips_a_letter = any(mark and _is_surely_a_label(mark, marks) for mark in later)
    if skips_a_letter or any(
        re.search(rf"\n{_label(letter)}", part) for part in texts for letter in LABELS
    ):
        row.fail(
            column, "has a label that is repeated or out of order. Label them A, B, C in turn."
        )
    return dict(zip(LABELS, (_one_line(part.rstrip(" \t\n;；|")) for part in texts), strict=False))


def _is_surely_a_label(mark: re.Match[str], earlier: list[re.Match[str]]) -> bool:
    """Whether a label inside a line is one, and not a part of an option, as in "E. coli"."""
    text = mark.string
    if len(earlier) > 1 and all(text[other.start() - 1] == "\n" for other in earlier[1:]):
        return False  # the others have a line each
    label, first = (nfkc(found[0]).strip() for found in (mark, earlier[0]))
    is_alike = len({(one.startswith("("), one.isupper(), one[-1]) for one in (label, first)}) == 1
    return is_alike and (label.endswith(".") or text[mark.start() - 1] in " \t\u3000;；|")


def _unlabelled_options(row: Row, cell: str) -> dict[str, str]:
    lines = cell.split("\n")
    if len(lines) > len(LABELS) or any(re.match(_label("B"), line) for line in lines):
        row.fail(Part.OPTIONS, f"is not 2 to {len(LABELS)} options from A on. {_WHERE_OPTIONS_GO}")
    gaps = re.findall(r"\s*\n\s*", row.text(Part.OPTIONS).strip())
    if len({gap.count("\n") for gap in gaps}) > 1:
        row.fail(Part.OPTIONS, f"has an empty line, so its letters are unclear. {_NO_GAP}")
    options = dict(zip(LABELS, lines, strict=False))
    rest = {k: line[2:].strip() for k, line in options.items() if re.match(rf"{k}\s", line)}
    # Only a space follows each letter. In "A 群链球菌, B 群链球菌" the letters are no labels.
    return rest if len(set(rest.values())) == len(options) else options


def _true_or_false(row: Row, key: str, options: dict[str, str]) -> str:
    """Read a ToF key, which may be the letter of an option that says 对 or 错."""
    if not all(map(truth_in, options.values())):
        row.fail(Column.TYPE, "is true or false, but the row has other options. Correct the type.")
    truth = truth_in(options.get(letters_in(key) or "", key))
    if not truth:
        row.fail(key_column(row), f"is {excerpt(key)}. Write {TRUE} or {FALSE}.")
    return truth


def _with_choices(row: Row, question: Question, options: dict[str, str]) -> Question:
    """Add an MC question's options, which may stand at the end of its text, and check its key."""
    text, column = question.text, Part.OPTIONS
    start = re.search(rf"\n{_label('A')}", text) or re.search(rf"\s{_label('A')}", text)
    if start:
        in_text = _labelled_options(row, Part.QUESTION, text[start.start() + 1 :])
        if not options or in_text == options:
            text, options, column = text[: start.start()], in_text, Part.QUESTION
        elif len(set(in_text.values()) & set(options.values())) > 1:
            row.fail(Part.QUESTION, "ends in options that differ from the row's own. Keep one set.")
    if len(options) < 2 or not all(options.values()):
        row.fail(column, f"does not hold two or more options with text. {_WHERE_OPTIONS_GO}")
    key = _choice_key(row, question.answer, options)
    if len(key) > 1 and _SINGLE_CHOICE.search(short_text(row, Column.TYPE)):
        row.fail(key_column(row), f"is {key}, but the type allows one answer. Correct one of them.")
    if len(key) == 1 and _SEVERAL_CHOICES.search(short_text(row, Column.TYPE)):
        row.fail(
            key_column(row), f"is {key}, but the type has several answers. Correct one of them."
        )
    return replace(question, text=text.strip(), answer=key, options=options)


def _choice_key(row: Row, key: str, options: dict[str, str]) -> str:
    """Read an MC key: letters, an option's text, or an option with its label."""
    letters = letters_in(key) or ""
    if not options.keys() >= set(letters):
        letters = ""
    named = [
        label
        for label, text in options.items()
        if comparable(text) in map(comparable, (key, re.sub(f"^{_label(label)}", "", key)))
        if not key.isdigit()  # it may be the option's number
    ]
    if len(letters) == 1 or (letters and not named):
        return letters
    if len(named) == 1 and not letters:
        return named[0]
    return row.fail(
        key_column(row),
        f"is {excerpt(key)}. Write the right options' letters, from A to {list(options)[-1]}, "
        "with commas between them.",
    )


def _with_pairs(row: Row, question: Question, options: dict[str, str]) -> Question:
    """Read a PA set: its blanks and their answers, a line each, and the candidates if given."""
    blanks = _lines(row, Part.QUESTION, question.text)
    answers = _lines(row, key_column(row), question.answer)
    candidates = tuple(options.values())
    if not candidates and all(re.match(r"[A-J][.．、]\s*\S", answer) for answer in answers):
        row.fail(key_column(row), f"has letters. Remove them, or list them in {Part.OPTIONS}.")
    if not 2 <= len(blanks) <= len(LABELS):
        row.fail(Part.QUESTION, f"must list a set's 2 to {len(LABELS)} questions, a line each.")
    offered = {comparable(text): text for text in candidates}
    if candidates and all(comparable(answer) in offered for answer in answers):
        answers = tuple(offered[comparable(answer)] for answer in answers)
    elif letters := _pair_letters(question.answer):
        if not options.keys() >= set(letters):
            row.fail(
                key_column(row), f"has letters that are not in {Part.OPTIONS}. Add them there."
            )
        answers = tuple(options[letter] for letter in letters)
    if len(answers) != len(blanks):
        row.fail(key_column(row), f"must give {len(blanks)} answers, one for each line of the set.")
    if candidates and Counter(candidates) != Counter(answers):
        row.fail(
            key_column(row),
            f"must use each of the set's {Part.OPTIONS} once. If some are spare or are used twice, "
            "write each line as a multiple-choice question.",
        )
    return replace(
        question,
        text="\n".join(blanks),
        answer="\n".join(answers),
        blanks=blanks,
        candidates=candidates or _shuffled(answers, blanks),
        pair_answers=answers,
    )


def _lines(row: Row, column: str, text: str) -> tuple[str, ...]:
    """A cell's lines, without their numbers if each has one."""
    lines = text.split("\n")
    marks = [mark for mark in map(_NUMBERING.match, lines) if mark]
    if len(marks) < len(lines):
        return tuple(lines)
    if len({int(mark[1]) - place for place, mark in enumerate(marks)}) > 1:
        row.fail(column, "has numbered lines that are out of order. Put them in turn.")
    return tuple(line[mark.end() :] for line, mark in zip(lines, marks, strict=True))


def _pair_letters(key: str) -> list[str]:
    """The letters of a key such as "BCA" or "1-B 2-C 3-A". Any other key has none."""
    plain = nfkc(key).upper()
    numbers = [int(number) for number in re.findall(r"\d{1,3}", plain)]
    letters = re.findall("[A-J]", plain)
    in_turn = numbers in ([], list(range(1, len(letters) + 1)))
    return letters if in_turn and re.fullmatch(r"[A-J\d\s,;、.:()—–→-]+", plain) else []


def _shuffled(answers: tuple[str, ...], blanks: tuple[str, ...]) -> tuple[str, ...]:
    """Put the answers in an order that depends on the set alone, and is not the right one."""
    order = tuple(sorted(answers, key=lambda answer: fingerprint([blanks, answer])))
    return (*order[1:], order[0]) if order == answers else order
