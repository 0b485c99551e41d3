import subprocess
import sys

import pytest

from pediabench_lm import __version__
from tests.support.command import pediabench
from tests.support.runs import scripted_folder

COMMANDS = """run report robustness review template calibrate compare judge-check submit verify
leaderboard data"""


def test_help_lists_every_command_and_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pediabench_lm", "--help"],
        capture_output=True,
        text=True,
    )
    listed = [line.split()[0] for line in done.stdout.partition("Commands:\n")[2].splitlines()]
    assert sorted(listed) == sorted(COMMANDS.split())
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "openai", "datasets", "lm_eval", "torch"}


def test_version():
    assert pediabench("--version").out == f"pediabench-lm {__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "report absent --out out",
        "report run --out file",
        "report run --out file/below",
        "report run --out out --difficulty file",
        "report run --out out --difficulty-column percent",
        "report run --out out --judge-dry-run",
        "calibrate run --out run",
        "compare run",
        "data convert --out file",
    ],
)
def test_bad_input_exits_2_with_a_message(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    scripted_folder(tmp_path / "run", limit=1)
    (tmp_path / "file").write_text("mine")
    finished = pediabench(*arguments.split())
    assert (finished.code, finished.out) == (2, "")
    assert "Error: " in finished.err
    assert (tmp_path / "file").read_text() == "mine"


def test_calibrate_then_compare_with_the_table(tmp_path):
    runs = [
        scripted_folder(tmp_path / name, name, skill, limit=4)
        for name, skill in (("weak", 0.3), ("good", 1))
    ]
    calibrated = pediabench("calibrate", *runs, "--out", tmp_path / "table.json")
    assert calibrated.code == 0
    assert "panel is small" in calibrated.err
    compared = pediabench("compare", *runs, "--difficulty", tmp_path / "table.json")
    assert compared.code == 0
    assert all(word in compared.out for word in ("weak", "good", "(panel of 2)"))
