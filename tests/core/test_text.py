import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pediabench_lm.core.text import comparable, excerpt, nfkc, printable


def test_comparable_ignores_form_and_keeps_symbols():
    assert comparable("Ⅲ 期\u200b（＋＋）") == "III期(++)"
    assert comparable("++") != comparable("+++")


def test_printable_spells_out_what_a_terminal_would_obey():
    assert printable("\x1b[2J好\r\n\tx\ry\u202e\ud800") == "\\x1b[2J好\n\tx\\ry\\u202e\ufffd"


def test_an_excerpt_is_one_short_line():
    assert excerpt("一\n二" + "三" * 99, 5) == "一 二三…"


@pytest.mark.slow
@given(st.text(st.characters() | st.sampled_from("，Ⅲ㎎가e\u0301\u0323\u1100\u1161")))
def test_nfkc_is_the_standard_form(text):
    assert nfkc(text) == unicodedata.normalize("NFKC", text)
