"""Lists of options in a reply: several answers, or only an echo or a review of the options."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pediabench_lm.extract.cues import OPENERS, REASON
from pediabench_lm.extract.picks import STEM, TEXT, Options, Pick
from pediabench_lm.extract.stances import verdict_at

_HEAD = (
    rf"(?:选项|Option )?[{OPENERS}]?(?P<label>[A-J])"
    rf"(?:选?项|[.:)\]】|]|、(?![A-J](?![A-Za-z0-9]))|(?= ?{TEXT}|\n|$))"
)
_FIRST_HEAD = re.compile(_HEAD)
_NEXT_HEAD = re.compile(
    rf"(?=[选O{OPENERS}A-J])"  # how a match can start, for speed
    rf"(?:(?<=[\n;。,、:? |.)\ue001-\ue0ff])|(?<![A-Za-z素])(?=[B-J][.:])){_HEAD}"
)
_ONLY_OPTION = re.compile(
    rf"[ .:、\-“(]{{0,3}}(?:{TEXT}|[^。:,\ue001-\ue0ff]{{0,40}}?)[ 。.;,、)”\-]{{0,4}}"
)
_EXPLAINED = re.compile(rf"(?:{REASON}):|[\n【]\W?(?:{REASON}|不选|排除)|[\n,。;]其[他余它]")
_NO_WORDS = re.compile(r"[.。]?\n*")
_AFTER_STEM = re.compile(rf"{STEM}(?:[:?。()]*\n+(?:选项:\n)?|[:?。]|\(\)[。?]?)$")
_TEXT_ITEM = re.compile(rf"[\n;](?:\(\d\))?({TEXT})(,?不)?")


class Entry(NamedTuple):
    """A label that heads an item of a list, with all that follows it up to the next one."""

    label: str
    head: str
    body: str

    @property
    def has_text(self) -> bool:
        return bool(re.search(TEXT, self.body[:4]))

    @property
    def is_heading(self) -> bool:
        """Whether it is the option, a colon and a comment."""
        return bool(re.match(rf"\W?{TEXT}:.", self.body))

    @property
    def is_bare(self) -> bool:
        """Whether its first line holds the option and no comment."""
        return not self.is_judged and bool(_ONLY_OPTION.fullmatch(self.body.partition("\n")[0]))

    @property
    def is_judged(self) -> bool:
        return verdict_at(re.sub(rf"^\W?{TEXT}", "", self.body), 0) is not None

    @property
    def is_explained(self) -> bool:
        return bool(_EXPLAINED.search(self.body))


def entries_from(text: str, position: int) -> Iterator[Entry]:
    """The items of a list that starts at a position, for as long as their labels rise."""
    head = _FIRST_HEAD.match(text, position)
    while head:
        following = _NEXT_HEAD.search(text, head.end())
        end = following.start() if following else len(text)
        yield Entry(head["label"], head[0], text[head.end() : end])
        head = following if following and following["label"] > head["label"] else None


def listed_with(text: str, pick: Pick, options: Options, is_announced: bool) -> str:
    """A pick's letters with those listed below it, or "" if the list only copies the options.

    `is_announced` says that the reply introduces the pick as its answer.
    """
    labels, multi = options.labels, options.multi
    if not pick.by_letter:
        return _with_texts_below(text, pick, options, is_announced)
    entries = list(entries_from(text, pick.start))
    if pick.letters[0] == labels[0] and _AFTER_STEM.search(text[: pick.start][-20:]):
        is_sentence = text.endswith("。") and text[pick.start - 1] == ":"
        is_last_line = len(entries) == 1 and "\n" not in entries[0].body and not is_sentence
        if len(pick.letters) > 1 or is_last_line or not _stands_apart(entries, False):
            return ""  # an echo, perhaps cut short
    if len(pick.letters) > 1:
        is_copy = not multi and len(entries) > 1 and labels.startswith(pick.letters)
        return "" if is_copy else pick.letters
    if _stands_apart(entries, is_announced and not multi):
        return pick.letters
    listed = entries[:1]
    for previous, entry in pairwise(entries):
        if not _continues(previous, entry, multi):
            break
        listed.append(entry)
    letters = "".join(entry.label for entry in listed)
    from_the_top = labels.startswith(entries[0].label + entries[1].label)
    if multi:
        is_cut = from_the_top and listed[0].has_text and not listed[-1].has_text
        is_review = any(entry.is_judged for entry in entries[:2]) and from_the_top
        is_copy = is_cut or is_review or (letters == labels and not is_announced)
    else:
        goes_on = entries[0].label + entries[1].label in labels and entries[1].is_bare
        is_review = not is_announced and all(entry.is_heading for entry in entries[:2])
        is_copy = from_the_top or is_review or (goes_on and (len(letters) > 1 or not is_announced))
    return "" if is_copy or not set(letters) <= set(labels) else letters


def _stands_apart(entries: list[Entry], is_announced: bool) -> bool:
    """Whether the first item is the answer, and any others are remarks on the other options."""
    if len(entries) < 2:
        return True
    first, second = entries[:2]
    is_letter_alone = first.body[:1] == "\n" and not _NO_WORDS.fullmatch(second.body)
    is_set_off = is_announced and first.is_bare and not second.is_bare
    is_other_style = "项" in second.head and "项" not in first.head
    is_explained_alone = first.is_explained and not second.is_explained
    return is_letter_alone or is_set_off or is_other_style or is_explained_alone


def _continues(previous: Entry, entry: Entry, multi: bool) -> bool:
    """Whether an entry is one more answer."""
    if multi:
        return not entry.is_judged and (entry.is_explained or not previous.is_explained)
    return previous.is_bare and entry.is_bare and previous.body.count("\n") < 2


def _with_texts_below(text: str, pick: Pick, options: Options, is_announced: bool) -> str:
    """For a reply that lists options' texts without their letters."""
    below = _TEXT_ITEM.findall(text, pick.end)
    letters = {*pick.letters, *(options.label_of(found) for found, denial in below if not denial)}
    if not options.multi and len(letters) > 1:
        return pick.letters if is_announced else ""
    is_copy = len(letters) == len(options.labels) and text.startswith("\n", pick.end)
    return "" if is_copy and not is_announced else "".join(sorted(letters))
