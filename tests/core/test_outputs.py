"""The rule itself. tests/cli/test_own_files.py tries it through each command."""

import json

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.outputs import RECORD, write_output, write_output_file
from tests.support.kills import contents, states_at_each_step

OLD = {"a.json": b"old a", "b.md": b"old b", "sub/c.svg": b"old c", "gone.txt": b"old d"}
NEW = {"a.json": b"new a", "b.md": b"new b", "sub/c.svg": b"new c"}


def files_in(folder):
    return {name: content for name, content in contents(folder).items() if name != RECORD}


def test_unchanged_files_are_replaced_or_removed_in_silence(tmp_path, caplog):
    write_output(tmp_path, "set", OLD)
    write_output(tmp_path, "set", NEW)
    assert (files_in(tmp_path), caplog.messages) == (NEW, [])


def test_each_changed_file_is_kept_under_a_name_of_its_own(tmp_path, caplog):
    write_output(tmp_path, "set", OLD)
    (tmp_path / "gone.txt").write_bytes(b"mine")
    for edit in (b"first", b"second"):
        (tmp_path / "b.md").write_bytes(edit)
        write_output(tmp_path, "set", NEW)
    kept = {"b.kept.md": b"first", "b.kept-2.md": b"second", "gone.kept.txt": b"mine"}
    assert (files_in(tmp_path), len(caplog.messages)) == (NEW | kept, 3)


def test_another_outputs_file_is_kept(tmp_path):
    write_output(tmp_path, "set", NEW)
    write_output_file(tmp_path / "a.json", b"a table")
    assert files_in(tmp_path)["a.kept.json"] == b"new a"


def test_a_file_that_has_the_new_content_already_needs_no_keeping(tmp_path):
    (tmp_path / "a.json").write_bytes(b"same")
    write_output_file(tmp_path / "a.json", b"same")
    assert files_in(tmp_path) == {"a.json": b"same"}


def test_an_earlier_releases_files_are_kept_together_once(tmp_path, caplog):
    write_output(tmp_path, "set", OLD)
    (tmp_path / RECORD).unlink()
    for _ in range(2):
        write_output(tmp_path, "set", NEW, unrecorded=list(OLD))
    assert files_in(tmp_path) == NEW | {f".replaced/1/{name}": old for name, old in OLD.items()}
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("damage", ["{", {"format_version": 1, "outputs": {"set": {"../x": ""}}}])
def test_a_damaged_record_vouches_for_nothing(tmp_path, damage):
    folder = tmp_path / "out"
    write_output(folder, "set", {"b.md": b"old"})
    (tmp_path / "x").write_bytes(b"outside")
    (folder / RECORD).write_text(json.dumps(damage))
    write_output(folder, "set", {"b.md": b"new"})
    assert files_in(folder) == {"b.md": b"new", "b.kept.md": b"old"}
    assert (tmp_path / "x").exists()


def test_a_folder_is_never_moved_for_a_file(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        write_output_file(tmp_path, b"")


def test_a_kill_never_leaves_an_old_file_beside_a_new_one(tmp_path):
    folder = tmp_path / "out"
    write_output(folder, "set", OLD)
    with states_at_each_step(folder, tmp_path / "states") as states:
        write_output(folder, "set", NEW)
    assert len(states) > len(OLD) + len(NEW)
    for state in states:
        assert len({content[:3] for name, content in files_in(state).items() if name in OLD}) <= 1
        write_output(state, "set", NEW)
        assert files_in(state) == NEW
