import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.submissions import submission

WORKFLOW = Path(__file__).parents[2] / ".github/workflows/leaderboard.yml"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")


def jobs():
    return yaml.safe_load(WORKFLOW.read_bytes())["jobs"]


def run_step(job, folder):
    """The job's one named step, as GitHub runs it."""
    script = next(step["run"] for step in jobs()[job]["steps"] if "name" in step)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )


def commit(repository):
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)


def damaged(folder):
    folder.mkdir(parents=True)
    (folder / "submission.json").write_text("{")


def test_actionlint_accepts_it():
    if not shutil.which("actionlint"):
        pytest.skip("install actionlint, and put it on PATH")
    finished = subprocess.run(["actionlint", WORKFLOW], capture_output=True, encoding="utf-8")
    assert (finished.returncode, finished.stdout) == (0, "")


def test_a_pull_request_gets_the_base_code_and_no_rights():
    job = jobs()["verify"]
    assert job["permissions"] == {"contents": "read"}
    assert job["steps"][0]["with"]["ref"] == "${{ github.event.pull_request.base.sha }}"
    scripts = [step["run"] for step in job["steps"] if "run" in step]
    assert scripts[0] == f"pip install ./{job['steps'][0]['with']['path']}"
    assert "${{" not in "".join(scripts)


@on_linux
@pytest.mark.usefixtures("official")
def test_a_pull_request_passes_only_if_what_it_changed_verifies(tmp_path):
    repository = tmp_path / "untrusted"
    folder = repository / "data/submissions"
    damaged(folder / "untouched")
    damaged(folder / "removed")
    commit(repository)

    shutil.rmtree(folder / "removed")
    submission(folder / "模型 $(touch ran)", objective_only=True)
    commit(repository)
    finished = run_step("verify", tmp_path)
    assert (finished.returncode, finished.stdout.count("Verified:")) == (0, 1)
    assert not (tmp_path / "ran").exists()

    damaged(folder / "bad")
    commit(repository)
    assert run_step("verify", tmp_path).returncode == 1

    (folder / "link").symlink_to("模型 $(touch ran)")
    commit(repository)
    finished = run_step("verify", tmp_path)
    assert (finished.returncode, "is a link" in finished.stdout) == (1, True)


@on_linux
@pytest.mark.usefixtures("official")
def test_a_bad_entry_does_not_stop_the_site(tmp_path):
    damaged(tmp_path / "data/submissions/bad")
    assert run_step("build", tmp_path).returncode == 0
    assert "is not readable JSON" in (tmp_path / "site/index.html").read_text("utf-8")
