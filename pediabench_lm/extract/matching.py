"""Finding known phrases in a reply, and telling a near copy from a different answer."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from string import ascii_letters, digits

from rapidfuzz.distance import Indel

from pediabench_lm.core.text import comparable

# One dropped character passes from five characters up, one changed character from nine.
NEAR_COPY_SIMILARITY = 0.88
PLACEHOLDER = "[\ue000-\ue0ff]"  # private-use characters, one for each phrase
_PLACEHOLDER = re.compile(PLACEHOLDER)
_FIRST_PLACEHOLDER = 0xE000

# Characters that carry a number, sign, numeral, negation or direction.
DECISIVE = re.compile(
    r"[0-9a-zα-ω①-⑩零一二两三四五六七八九十百千万半单双甲乙丙丁+\-±<>≤≥=%↑↓×÷"
    r"不无非未没否勿禁抗正负阴阳高低升降增减多少大小上下左右前后内外快慢急缓强弱早晚轻重"
    r"长短远近亢退显隐动静有先继原房室酸碱钠钾钙镁磷天日周月年岁时分秒]"
)
_PUNCTUATION = re.compile(r"[,;、。!?'\"“”‘’()\[\]【】{}_^]|(?<!\d)[.:/]|[.:/](?!\d)")
_DASH = re.compile(r"(?<=\d)[~〜–—-]+(?=\d)")
_GLOSS = re.compile(r"\(([^()]{2,40})\)")
_NUMBER = re.compile(r"\d+(?:[.:/]\d+)*")
_ALPHANUMERIC = frozenset(ascii_letters + digits)
# What would make a phrase part of a longer number, range or grade: 8个月 in 18个月, + in ++.
_NUMBER_GOES_BEFORE = re.compile(r"(?:\d[.:/~]|[~<>≤≥])$")
_NUMBER_GOES_ON = re.compile(r"[.:/~-]\d|%")
_NUMBERING = re.compile(r"\d\d?(?:[\"']?[:,] ?[\[\"']|[:.、)]|\}?\n\n)")  # or a dictionary's key


def mask_phrases(text: str, phrases: Sequence[str]) -> str:
    """Put a placeholder for each phrase, so that its letters and words are not read as cues.

    Only whole occurrences count, spaces are ignored, and longer phrases go first.
    """
    squeezed = text.replace(" ", "")
    needles = enumerate(phrase.replace(" ", "") for phrase in phrases)
    present = [(index, needle) for index, needle in needles if needle and needle in squeezed]
    for index, needle in sorted(present, key=lambda item: -len(item[1])):
        # Where each space would stand in the squeezed text.
        spaces = list(accumulate(map(len, text.split(" ")[:-1])))
        squeezed, pieces, position = text.replace(" ", ""), [], 0
        at = squeezed.find(needle)
        while at >= 0:
            last = at + len(needle) - 1
            start, end = at + bisect_right(spaces, at), last + bisect_right(spaces, last) + 1
            if _stands_whole(text, start, end):
                pieces += [text[position:start], placeholder_for(index)]
                position = end
            at = squeezed.find(needle, last + 1)
        text = "".join(pieces) + text[position:]
    return text


def placeholder_for(index: int) -> str:
    return chr(_FIRST_PLACEHOLDER + index)


def phrase_of(placeholder: str) -> int:
    return ord(placeholder) - _FIRST_PLACEHOLDER


def unmask(text: str, phrases: Sequence[str]) -> str:
    return _PLACEHOLDER.sub(lambda placeholder: phrases[phrase_of(placeholder[0])], text)


def near_copy_of(text: str, phrases: Sequence[str]) -> int | None:
    """The index of the only phrase that the text copies with a harmless slip."""
    given = _skeleton(text)
    if not given:
        return None
    fitting = {
        comparable(phrase): index
        for index, phrase in enumerate(phrases)
        if _is_near(given, _skeleton(phrase)) or given == _skeleton(_without_gloss(phrase))
    }
    return fitting.popitem()[1] if len(fitting) == 1 else None


def _stands_whole(text: str, start: int, end: int) -> bool:
    first, last = text[start], text[end - 1]
    before, after = text[max(0, start - 1) : start], text[end : end + 1]
    if {first, before} <= _ALPHANUMERIC or {last, after} <= _ALPHANUMERIC:
        return False
    if first.isdigit() and _NUMBER_GOES_BEFORE.search(text[max(0, start - 2) : start]):
        return False
    if last.isdigit() and _NUMBER_GOES_ON.match(text, end):
        return False
    is_number = text[start:end].isdigit() or text.startswith(". ", start + 1, end)
    if is_number and _NUMBERING.match(text, start):
        return False
    if (first == before == "+") or (last == after == "+"):
        return False
    # One character, such as 肝, is a phrase only where it is not part of a word.
    return end - start > 1 or not (
        after.isalpha() or (before.isalpha() and before not in "是为选择")
    )


def _skeleton(text: str) -> str:
    return _PUNCTUATION.sub("", _DASH.sub("~", comparable(text).casefold()))


def _without_gloss(phrase: str) -> str:
    """Drop a bracketed synonym, but not a bracketed grade or dose."""
    return _GLOSS.sub(lambda gloss: gloss[0] if DECISIVE.search(gloss[1]) else "", phrase)


def _is_near(given: str, phrase: str) -> bool:
    if not Indel.normalized_similarity(given, phrase, score_cutoff=NEAR_COPY_SIMILARITY):
        return False
    changed = "".join(
        given[edit.src_pos] if edit.tag == "delete" else phrase[edit.dest_pos]
        for edit in Indel.editops(given, phrase)
    )
    return not DECISIVE.search(changed) and _NUMBER.findall(given) == _NUMBER.findall(phrase)
