"""Replies that go down the options: an echo, a walk through each of them, or a list of picks."""

import re
from dataclasses import dataclass

from pediabench_lm.extract.matching import PLACEHOLDER
from pediabench_lm.extract.mentions import Mention
from pediabench_lm.extract.wording import REASON

_ENTRY = re.compile(
    r"(?:(?<![^\n;。,、:? ])|(?<=\n-)|(?<=^-)|(?<=" + PLACEHOLDER + r"))"
    r"(?:选项)?[(\[【]?(?P<label>[A-J])(?:选项|项)?"
    rf"(?:[.:)\]】]|、(?![A-J](?![A-Za-z0-9]))|(?= ?{PLACEHOLDER})|(?<![^\n][A-J])(?=\n|$))"
)
_ONLY_TEXT = re.compile(rf"[\W_]{{0,3}}?{PLACEHOLDER}?[\s;。,、.)\-]{{0,8}}")
_ONE_PHRASE = re.compile(r"[^\n。]{0,80}[\s;。\-]{0,8}")


@dataclass(frozen=True)
class Entry:
    """A label that heads an item, with all that follows it up to the next one."""

    start: int
    label: str
    body: str

    @property
    def is_bare(self) -> bool:
        """Whether it holds the option and no comment."""
        if re.search(PLACEHOLDER, self.body[:4]):
            return bool(_ONLY_TEXT.fullmatch(self.body))
        return bool(_ONE_PHRASE.fullmatch(self.body)) and not re.search(REASON, self.body)


def find_lists(text: str) -> list[list[Entry]]:
    """Runs of entries whose labels rise."""
    heads = list(_ENTRY.finditer(text))
    lists: list[list[Entry]] = []
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        body = text[head.end() : following.start() if following else None]
        entry = Entry(head.start(), head["label"], body)
        if lists and lists[-1][-1].label < entry.label:
            lists[-1].append(entry)
        else:
            lists.append([entry])
    return lists


def listed_from(mention: Mention, lists: list[list[Entry]]) -> list[Entry]:
    """The entries from the one that a mention opens to the end of its list."""
    for entries in lists:
        for index, entry in enumerate(entries):
            if abs(entry.start - mention.start) <= 1:
                return entries[index:]
    return []
