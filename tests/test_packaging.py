"""The built distributions, installed away from the checkout, with the real lm_eval command."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import comparable
from pediabench_lm.dataset.sources import file_name
from pediabench_lm.dataset.workbooks import load_questions

ROOT = Path(__file__).resolve().parents[1]
SCHEME = "nt" if os.name == "nt" else "posix_prefix"
OWN_TASK = """
task: my_own
dataset_path: json
dataset_kwargs: {data_files: {test: mine.jsonl}}
test_split: test
doc_to_text: q
doc_to_target: a
generation_kwargs: {until: ["\\n"], max_gen_toks: 1}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
"""
# As lm-eval's proposal for plug-ins does: it looks for YAML in the named module's own folder.
FIND_BY_ENTRY_POINT = """
import importlib, importlib.metadata, pathlib
from pediabench_lm.harness.discovery import task_folder
entry = importlib.metadata.distribution("pediabench-lm").entry_points.select(group="lm_eval.tasks")
folder = pathlib.Path(importlib.import_module(entry["pediabench"].module).__file__).parent
print((folder / "pediabench_total.yaml").exists(), folder.samefile(task_folder()))
"""


def run(*command, cwd, **environment):
    environment["PYTHONPATH"] = ""  # a checkout there would hide the installed wheel
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True
    )
    return done.returncode, (done.stdout + done.stderr).decode("utf-8", "replace")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """An sdist, and a wheel built from it, of a checkout with a workbook dropped into data/."""
    source = tmp_path_factory.mktemp("source") / "checkout"
    ignored = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", "dist", "out")
    shutil.copytree(ROOT, source, ignore=ignored)
    (source / "data" / file_name(QuestionType.MC)).write_text("not ours to ship")
    code, output = run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    assert code == 0, output
    return source / "dist"


def contents(dist):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        yield from ((name, wheel.read(name)) for name in wheel.namelist())
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        yield from ((item.name, sdist.extractfile(item).read()) for item in sdist if item.isfile())


def test_twine_accepts_both(dist):
    code, output = run(
        sys.executable, "-m", "twine", "check", "--strict", *dist.iterdir(), cwd=dist
    )
    assert (code, output.count("PASSED")) == (0, 2), output


def test_no_workbook_but_the_demo_set_is_packed(dist):
    named = {file_name(kind) for kind in QuestionType}
    workbooks = [Path(name) for name, _ in contents(dist) if Path(name).name in named]
    assert [path.parent.name for path in workbooks] == ["demo"] * 10


def test_no_official_sentence_is_packed(dist, official):
    width = 20

    def passages(text):
        letters = "".join(c for c in comparable(text) if "\u4e00" <= c <= "\u9fff")
        return {letters[start : start + width] for start in range(len(letters) - width + 1)}

    theirs = set()
    for question in (question for kind in QuestionType for question in load_questions(kind)):
        for text in (question.text, question.answer, *question.options.values()):
            theirs |= passages(text)
    found = {
        name: passages(data.decode("utf-8", "ignore")) & theirs for name, data in contents(dist)
    }
    assert len(theirs) > 100_000
    assert {name: shared for name, shared in found.items() if shared} == {}


def test_the_installed_wheel_runs_beside_a_users_task_and_uninstalls(dist, tmp_path, small_model):
    home = tmp_path / "我的 项目"
    venv.create(home / "env")
    paths = sysconfig.get_paths(SCHEME, vars={"base": home / "env", "platbase": home / "env"})
    python, packages = Path(paths["scripts"]) / "python", Path(paths["purelib"])
    # Dependencies are borrowed. A .pth file's folders do not have their own .pth files read.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = (sys.executable, "-m", "pip", "--python", python)
    wheel = next(dist.glob("*.whl"))
    assert run(*pip, "install", "--no-deps", "--ignore-installed", wheel, cwd=home)[0] == 0

    assert run(python, "-c", FIND_BY_ENTRY_POINT, cwd=home) == (0, "True True" + os.linesep)

    (home / "tasks").mkdir()
    (home / "tasks" / "mine.yaml").write_text(OWN_TASK)
    (home / "mine.jsonl").write_text('{"q": "1+1=", "a": "2"}\n')
    code, output = run(
        *(python, "-m", "lm_eval", "--model", "hf"),
        *("--model_args", f"pretrained={small_model},dtype=float32"),
        *("--tasks", "my_own,pediabench,pediabench_tof_ll", "--include_path", "tasks"),
        *("--limit", 1, "--gen_kwargs", "max_gen_toks=2", "--device", "cpu"),
        *("--log_samples", "--output_path", "results"),
        cwd=home,
    )
    assert (code, output.count("(DEMO, not PediaBench scores")) == (0, 6), output
    assert "|my_own" in output

    plain_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = (Path(paths["scripts"]) / "pediabench", "report", "results", "--out", "report")
    code, output = run(*command, cwd=home, **plain_locale)
    assert code == 0, output
    card = json.loads((home / "report" / "report.json").read_text("utf-8"))
    assert [part["questions"] for part in card["types"].values()] == [1] * 5

    assert run(*pip, "uninstall", "--yes", "pediabench-lm", cwd=home)[0] == 0
    assert [path.name for path in packages.iterdir()] == ["borrowed.pth"]
