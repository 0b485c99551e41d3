"""Detecting Chinese text that was saved or opened in the wrong encoding."""

import re
from functools import cache

GARBLED_ADVICE = (
    "The Chinese was lost when the file was saved or opened in the wrong encoding. "
    "Export it again from its source, as UTF-8 or .xlsx."
)

_CHECKED_LENGTH = 300  # characters. This is enough, since a file's damage reaches all of a text
_LARGE_SHARE = 0.7
_FEWEST_TO_TELL = 8  # characters. In Big5, 對 has the bytes that 癸 has in GBK
_BIG5_VERDICTS = {word.encode("cp950").decode("gb18030") for word in ("對", "錯", "正確", "錯誤")}
_CHINESE = re.compile("[\u3400-\u9fff]")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_QUESTION_MARK = re.compile(r"(?<![A-Za-z0-9)\]\"'])\?")  # after no English word
_UNDECODED = re.compile("\ufffd|锟斤拷")
# How mojibake arises: the encoding that the text was in, and the one that it was taken for.
_SINGLE_BYTE, _DOUBLE_BYTE = ("cp1252", "latin-1", "mac-roman", "cp437"), ("gb18030", "cp950")
_MISTAKES = (
    *(("utf-8", wrong) for wrong in (*_SINGLE_BYTE, *_DOUBLE_BYTE)),
    *(("gb18030", wrong) for wrong in _SINGLE_BYTE),
    ("cp950", "gb18030"),
    ("gb18030", "cp950"),
)


def is_garbled(text: str) -> bool:
    """Whether a text's Chinese became question marks, or other characters (mojibake)."""
    if text.strip() in _BIG5_VERDICTS:  # too short for the checks below, but a whole ToF reply
        return True
    text = text[:_CHECKED_LENGTH]
    non_ascii = len(_NOT_ASCII.findall(text))
    common = _count_common(text)
    if _count_lost(text) > common / 2:
        return True
    if common >= _LARGE_SHARE * non_ascii:
        return False
    return any(_is_explained_by(text, right, wrong, common) for right, wrong in _MISTAKES)


def _is_explained_by(text: str, right: str, wrong: str, common: int) -> bool:
    """Whether the text was in the encoding `right`, and was read as `wrong`.

    It was if undoing that mistake gives ordinary Chinese, where the text itself is not.
    """
    if wrong in _DOUBLE_BYTE and not _CHINESE.search(text):
        return False  # such a mistake gives Chinese characters, though rare ones
    if {right, wrong} == set(_DOUBLE_BYTE) and len(_CHINESE.findall(text)) < _FEWEST_TO_TELL:
        return False
    content = text.encode(wrong, "ignore")
    if len(content.decode(wrong, "ignore")) < _LARGE_SHARE * len(text):
        return False
    restored = content.decode(right, "ignore")
    explained_bytes = _count_common(restored) * len("字".encode(right))
    non_ascii_bytes = len(content) - len(_NOT_ASCII.sub("", text))
    return explained_bytes >= _LARGE_SHARE * non_ascii_bytes and explained_bytes > 2 * common


def _count_lost(text: str) -> int:
    """Count the characters that became ? or U+FFFD. A ? after an ordinary word is not counted."""
    marks = [match.start() for match in _QUESTION_MARK.finditer(text)]
    stray = [at for at in marks if at == 0 or text[at - 1] not in _common_characters()]
    return len(stray) + sum(map(len, _UNDECODED.findall(text)))


def _count_common(text: str) -> int:
    common = _common_characters()
    return sum(character in common for character in text)


@cache
def _common_characters() -> frozenset[str]:
    """The 3,755 everyday characters of GB 2312, and Chinese punctuation."""
    codes = b"".join(bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return frozenset(codes.decode("gb2312", "ignore") + "，。、；：？！（）“”《》【】")
