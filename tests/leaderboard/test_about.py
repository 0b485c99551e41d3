import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.leaderboard.submission import About, host_of
from tests.support.command import pediabench
from tests.support.submissions import contents_of, submission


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


@pytest.mark.usefixtures("official")
def test_packing_again_keeps_the_claims_that_it_does_not_change(tmp_path):
    folder = submission(tmp_path / "s", objective_only=True)

    def submit(*options):
        return pediabench("submit", folder, "--name", "M", "--out", folder, *options)

    submit(
        "--organization",
        "儿童\n医院",
        "--size",
        "7B",
        "--open-weights",
        "--link",
        "https://example.org",
    )
    finished = submit("--size", "", "--closed-weights", "--not-trained-on-pediabench")
    assert "Organisation: 儿童 医院" in finished.out
    assert contents_of(folder).manifest["about"] == {
        "organisation": "儿童 医院",
        "link": "https://example.org",
        "size": None,
        "open_weights": False,
        "trained_on_pediabench": False,
    }
