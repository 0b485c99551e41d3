"""The hook against lm-evals that are missing or have changed. test_packaging has the real one."""

import subprocess
import sys
from pathlib import Path

import pytest

from pediabench_lm.harness import discovery

FOLDER = discovery.task_folder()
MANAGER = """
class TaskManager:
    def __init__(self, verbosity=None, include_path=None, include_defaults=True):
        self.paths = include_path
"""


@pytest.fixture
def python(tmp_path):
    """Runs code where the only lm-eval is the given one, after our .pth file has been read."""

    def run(code, tasks_module=None):
        if tasks_module:
            (tmp_path / "lm_eval").mkdir(exist_ok=True)
            (tmp_path / "lm_eval" / "__init__.py").touch()
            (tmp_path / "lm_eval" / "tasks.py").write_text(tasks_module)
        hook = Path(discovery.__file__).parent
        start = (
            f"import site, sys; sys.path[:0] = {[str(tmp_path), str(hook.parents[1])]!r}\n"
            f"site.addpackage({str(hook)!r}, 'pediabench_lm_tasks.pth', set())\n"
        )
        done = subprocess.run([sys.executable, "-S", "-c", start + code], capture_output=True)
        assert done.stderr == b""
        return done.stdout.decode().strip()

    return run


@pytest.mark.parametrize(
    ("arguments", "paths"),
    [
        ("", [FOLDER]),
        ("None, 'mine'", [FOLDER, "mine"]),
        ("include_path=['a', 'b']", [FOLDER, "a", "b"]),
        (f"include_path=[{FOLDER!r}]", [FOLDER]),
        ("include_path=['a'], include_defaults=False", ["a"]),
    ],
)
def test_our_folder_goes_ahead_of_the_users(python, arguments, paths):
    code = f"from lm_eval.tasks import TaskManager; print(TaskManager({arguments}).paths)"
    assert python(code, MANAGER) == str(paths)


def test_the_variable_switches_it_off(python, monkeypatch):
    monkeypatch.setenv("PEDIABENCH_DISCOVERY", "0")
    assert python("import lm_eval.tasks as t; print(t.TaskManager().paths)", MANAGER) == "None"


def test_without_lm_eval_the_import_fails_as_usual(python):
    code = "try:\n import lm_eval.tasks\nexcept ModuleNotFoundError as e:\n print(e.name)"
    assert python(code) == "lm_eval"


@pytest.mark.parametrize(
    "changed",
    [
        "def make(): return 'works'",
        "TaskManager = 3\ndef make(): return 'works'",
        "class TaskManager:\n def __init__(self, roots): self.roots = roots\n"
        "def make(): return TaskManager('works').roots",
    ],
)
def test_a_changed_lm_eval_keeps_working(python, changed):
    assert python("import lm_eval.tasks as t; print(t.make())", changed) == "works"


def test_starting_python_imports_nothing_heavy(python):
    loaded = python("print(*sys.modules)").split()
    assert "pediabench_lm.harness.discovery" in loaded
    assert not {"typing", "inspect", "pathlib", "lm_eval"} & set(loaded)
