import errno
import os

import pytest

from pediabench_lm.core import files
from pediabench_lm.core.errors import InputError, PediaBenchError


@pytest.mark.parametrize(
    ("code", "exit_code", "mend"),
    [(errno.ENOSPC, 1, "Free some space"), (errno.EROFS, 2, "can write to")],
)
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, code, exit_code, mend):
    path = tmp_path / "结果.txt"
    files.write_atomically(path, "旧".encode())

    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(PediaBenchError, match=f"结果.txt.*{mend}") as raised:
        files.write_atomically(path, "新".encode())
    assert raised.value.exit_code == exit_code
    assert [(p, p.read_bytes()) for p in tmp_path.iterdir()] == [(path, "旧".encode())]


def test_lines_end_at_newlines_alone(tmp_path):
    files.write_jsonl(tmp_path / "a.jsonl", ["一\u2028二\x85", "\ud800"])
    assert [line.value for line in files.read_jsonl(tmp_path / "a.jsonl")] == [
        "一\u2028二\x85",
        "\ufffd",
    ]


def test_only_an_unfinished_last_line_may_be_skipped(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'1\n{"a": "\xe5')
    assert list(files.read_jsonl(path, skip_torn_tail=True)) == [(1, f"{path}, line 1", 0)]
    path.write_bytes(b'{"a\n1\n')
    with pytest.raises(InputError, match=r"a\.jsonl, line 1"):
        list(files.read_jsonl(path, skip_torn_tail=True))


@pytest.mark.parametrize(
    ("start", "unit", "times", "message"),
    [
        ("", "[", 200_000, "nested too deeply"),
        ("[", "[],", 1_100_000, "lists and objects"),
        ('"', "x", files.MAX_LINE_BYTES, "past the limit"),
        pytest.param("", "1\n", files.MAX_ROWS + 1, "past the limit", marks=pytest.mark.slow),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, start, unit, times, message):
    (tmp_path / "a.jsonl").write_text(start + unit * times)
    with pytest.raises(InputError, match=message):
        list(files.read_jsonl(tmp_path / "a.jsonl"))


def test_brackets_inside_text_are_not_counted_as_lists():
    text = "[" * (files.MAX_JSON_CONTAINERS + 1)
    assert files.parse_json(files.json_line({"reply": text}), "here") == {"reply": text}
