import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.leaderboard.submission import About, host_of


@pytest.mark.parametrize(
    ("link", "host"),
    [
        ("https://Example.org", "example.org"),
        ("http://example.org:8080/模型?id=3#top", "example.org"),
        ("javascript:alert(1)//https://example.org", None),
        ("example.org", None),
        ("https://trusted.example@example.org/", None),
        ("https://example.org\\@trusted.example/", None),
        ("https://ex\u0430mple.org/", None),
        ("https://example.org/\u202e", None),
        ("https://example.org/\n", None),
        ("https://example.org/?access_token=abc", None),
        ("https://example.org/" + "a" * 300, None),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_only_a_plain_web_address_is_a_link(link, host):
    assert host_of(link) == host


def test_a_bad_claim_is_refused_without_being_repeated():
    with pytest.raises(InputError, match="`link` must be an address") as caught:
        About().updated(link="https://me:hunter2@example.org")
    assert "hunter2" not in str(caught.value)
    with pytest.raises(InputError, match="`size` must be 1 to 30 characters"):
        About().updated(size="7" * 31)
