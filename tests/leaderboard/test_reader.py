import json
import os
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pediabench_lm.leaderboard.reader import read_submission
from pediabench_lm.leaderboard.submission import ANSWERS, MANIFEST, Contents, with_fingerprints
from pediabench_lm.leaderboard.verification import SubmissionError, verify_submission
from tests.support.submissions import contents_of, edit

# Scripted replies and made-up grades and weights, packed by release 0.1.0. Never pack it again.
SAMPLE = Path(__file__).with_name("submission-format-1.zip")


def unzip_sample(folder):
    with zipfile.ZipFile(SAMPLE) as archive:
        archive.extractall(folder)
    return folder


def write(folder, manifest, answers):
    folder.mkdir(exist_ok=True)
    (folder / MANIFEST).write_text(json.dumps(manifest))
    (folder / ANSWERS).write_text("\n".join(map(json.dumps, answers)))
    return folder


@pytest.fixture(scope="module")
def short_contents(tmp_path_factory):
    """Sound in form, with few answers, so that reading it is quick."""
    whole = contents_of(unzip_sample(tmp_path_factory.mktemp("sample")))
    whole.manifest["difficulty"]["models_right"] = {"tof-0002": 1, "mc-0002": 3}
    return with_fingerprints(
        Contents(whole.manifest, [*whole.answers[:2], *whole.answers[-70:-65]])
    )


@pytest.fixture
def folder(tmp_path, short_contents):
    return write(tmp_path / "s", short_contents.manifest, short_contents.answers)


@pytest.mark.usefixtures("official")
def test_a_submission_of_format_1_still_verifies(tmp_path):
    verified = verify_submission(unzip_sample(tmp_path))
    assert verified.submission.name == "Format sample"
    assert verified.scored.card.types["mc"].correct == 766  # it always answers C
    assert verified.scored.card.types["tof"].correct == 124


def test_order_and_layout_are_no_edits(folder):
    def reorder(manifest, answers):
        answers.reverse()
        manifest["name"] = manifest.pop("name")

    assert read_submission(edit(folder, reorder)).faults == ()


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        (MANIFEST, b"", "not readable JSON"),
        (MANIFEST, b"[]", "has no format_version"),
        (MANIFEST, b'{"format_version": 99}', "Upgrade pediabench-lm"),
        (MANIFEST, b'{"format_version": 1}', "name: Field required"),
        (MANIFEST, b'{"total": 99, "total": 60}', "has the key total twice"),
        (MANIFEST, rb'{"model": {"arguments": {"\ud800": 1}}}', "half a character"),
        (MANIFEST, b'{"total": NaN}', "holds NaN"),
        (MANIFEST, b'{"total": 1e999}', "too large"),
        (MANIFEST, b"[" * 13 + b"]" * 13, "nested too deeply"),
        (MANIFEST, b"[" * 100_000, "not readable JSON"),
        (MANIFEST, b" " * 3_000_000, "over the limit of 2 MB"),
        (MANIFEST, b"\x80\xff\xff", "is not UTF-8"),
        (ANSWERS, b'{"id": "tof-0002"}', "line 1: reply: Field required"),
        (ANSWERS, b"\n\n7", "line 3: the top level"),
        (ANSWERS, b"x" * 3_000_000, "line 1 has over 2,000,000 characters"),
        (ANSWERS, (b"x" * 1_500_000 + b"\n") * 3, "line 3 and those after it were not read"),
        (ANSWERS, b"\n" * 30_000, "over 20,000 lines"),
        (ANSWERS, b"x\n" * 5000, "line 21 and those after it were not read"),
        ("run.py", b"print()", "holds run.py"),
        (".hidden", b"", "holds .hidden"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_is_a_fault_that_shows_no_path(folder, name, content, fault):
    (folder / name).write_bytes(content)
    faults = read_submission(folder).faults
    assert fault in faults[-1]
    assert str(folder.parent) not in "".join(faults)
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", faults[-1].chinese)


def test_a_forged_link_is_a_fault(folder):
    edit(folder, lambda manifest, _: manifest.update(about={"link": "javascript:1"}), forge=True)
    assert "about.link" in read_submission(folder).faults[0]


def test_an_oversized_file_is_not_read(folder):
    os.truncate(folder / ANSWERS, 101 * 2**20)
    assert "answers.jsonl is over the limit of 100 MB" in read_submission(folder).faults[0]


@pytest.mark.parametrize("name", [MANIFEST, ANSWERS])
def test_only_regular_files_are_read(folder, name):
    outside = (folder / name).rename(folder.parent / name)
    assert f"{name} does not exist" in read_submission(folder).faults[0]
    (folder / name).symlink_to(outside)
    with pytest.raises(SubmissionError, match=f"{name} is a link"):
        verify_submission(folder)
    (folder / name).unlink()
    (folder / name).mkdir()
    assert f"{name} is not a regular file" in read_submission(folder).faults[0]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.data())
def test_any_single_edit_is_a_fault(tmp_path_factory, short_contents, data):
    original = json.dumps([short_contents.manifest, short_contents.answers], sort_keys=True)
    manifest, answers = json.loads(original)
    holder = data.draw(st.sampled_from([manifest, answers]))
    while True:
        key = data.draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
        if not (
            isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))
        ):
            break
        holder = holder[key]
    action = data.draw(st.sampled_from(["replace", "remove", "add"]))
    if action == "remove":
        del holder[key]
    elif action == "add" and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key if action == "replace" else "added"] = data.draw(VALUES)

    folder = write(tmp_path_factory.getbasetemp() / "edited", manifest, answers)
    is_edited = json.dumps([manifest, answers], sort_keys=True) != original
    assert bool(read_submission(folder).faults) == is_edited
