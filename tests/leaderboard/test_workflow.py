"""The workflows' own steps, with stand-ins for GitHub's actions."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from tests.support.submissions import submission

ROOT = Path(__file__).parents[2]
WORKFLOWS = ROOT / ".github/workflows"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")


def jobs(workflow="leaderboard.yml"):
    return yaml.safe_load((WORKFLOWS / workflow).read_bytes())["jobs"]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.strip()


def commit(repository):
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Change"]):
        git(repository, *arguments)
    return git(repository, "rev-parse", "HEAD")


def run_script(script, workspace):
    """pip installs beside the workspace, and takes the dependencies from this environment."""
    installed = workspace.with_name(f"{workspace.name}-installed")
    programs = [installed / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, programs)),
        "PYTHONPATH": os.pathsep.join([str(installed), str(ROOT)]),
        "PIP_TARGET": str(installed),
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads these two backwards
        "PIP_NO_COMPILE": "0",
        "GITHUB_SERVER_URL": "https://example.org",
        "GITHUB_REPOSITORY": "owner/name",
    }
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(
        command, cwd=workspace, env=environment, capture_output=True, encoding="utf-8"
    )


def run_job(name, repository, workspace, base=None):
    """Every step, for the repository's last commit. Returns the output, and the uploaded folder."""
    workspace.mkdir()
    output, uploaded = "", None
    for step in jobs()[name]["steps"]:
        action, options = step.get("uses", "").partition("@")[0], step.get("with", {})
        if action == "actions/checkout":
            refs = {None: "HEAD", "${{ github.event.pull_request.base.sha }}": base}
            folder, depth = workspace / options.get("path", ""), options.get("fetch-depth", 1)
            git(workspace, "init", "-q", folder)
            shallow = [f"--depth={depth}"] if depth else []
            git(folder, "fetch", *shallow, repository.as_uri(), refs[options.get("ref")])
            git(folder, "checkout", "FETCH_HEAD")
        elif action == "actions/upload-pages-artifact":
            uploaded = workspace / options["path"]
        elif action != "actions/setup-python":
            finished = run_script(step["run"], workspace)
            assert finished.returncode == 0, finished.stdout + finished.stderr
            output += finished.stdout
    return output, uploaded


def damaged(folder):
    folder.mkdir(parents=True)
    (folder / "submission.json").write_text("{")


def test_actionlint_accepts_them():
    if not shutil.which("actionlint"):
        pytest.skip("install actionlint, and put it on PATH")
    finished = subprocess.run(
        ["actionlint", *WORKFLOWS.iterdir()], capture_output=True, encoding="utf-8"
    )
    assert (finished.returncode, finished.stdout) == (0, "")


def test_a_pull_request_gets_the_base_code_and_no_rights():
    job = jobs()["verify"]
    assert job["permissions"] == {"contents": "read"}
    assert job["steps"][0]["with"]["ref"] == "${{ github.event.pull_request.base.sha }}"
    scripts = [step["run"] for step in job["steps"] if "run" in step]
    assert scripts[0] == f"pip install ./{job['steps'][0]['with']['path']}"
    assert "${{" not in "".join(scripts)


def test_the_test_workflow_makes_every_check_that_ci_makes():
    checks = (ROOT / ".ci/run").read_text().split("\n\n")[-1].splitlines()
    steps = jobs("tests.yml")["test"]["steps"]
    assert len(checks) > 1
    assert set(checks) <= {line for step in steps for line in step.get("run", "").splitlines()}


@on_linux
@pytest.mark.usefixtures("official")
def test_a_pull_request_is_checked_and_then_published(tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    folder = repository / "data/submissions"
    unwanted = shutil.ignore_patterns("__pycache__", "submissions")
    for name in ("pediabench_lm", "tasks", "data"):
        shutil.copytree(ROOT / name, repository / name, ignore=unwanted)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, repository)
    damaged(folder / "untouched")
    base = commit(repository)

    git(repository, "switch", "-c", "request")
    submission(folder / "模型 $(touch ran)", objective_only=True)
    commit(repository)
    (folder / "README.md").write_text("Entries live here.")
    commit(repository)
    git(repository, "switch", "main")
    git(repository, "merge", "--no-ff", "-m", "Merge", "request")

    output, _ = run_job("verify", repository, tmp_path / "check", base)
    assert "It adds the entry 模型 $(touch ran)." in output
    assert (tmp_path / "check-installed/bin/pediabench").exists()
    assert not list(tmp_path.rglob("ran"))

    # A maintainer merges a copy all the same, a day later.
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 86_400} +0000")
    submission(folder / "a-copy", objective_only=True)
    commit(repository)
    _, site = run_job("build", repository, tmp_path / "build")
    board = json.loads((site / "leaderboard.json").read_bytes())
    assert [entry["folder"] for entry in board["entries"]] == ["模型 $(touch ran)"]
    assert [rejected["folder"] for rejected in board["rejected"]] == ["a-copy", "untouched"]
    index = (site / "index.html").read_text("utf-8")
    assert "is not readable JSON" in index
    assert 'href="https://example.org/owner/name"' in index


@on_linux
@pytest.mark.usefixtures("official")
def test_a_pull_request_fails_for_a_bad_submission_a_grade_or_a_link(tmp_path):
    script = next(step["run"] for step in jobs()["verify"]["steps"] if "name" in step)
    repository = tmp_path / "untrusted"
    folder = repository / "data/submissions"
    damaged(folder / "untouched")
    commit(repository)

    def check():
        commit(repository)
        finished = run_script(script, tmp_path)
        git(repository, "worktree", "remove", "--force", tmp_path / "before")
        assert finished.returncode == 1
        return finished.stdout + finished.stderr

    damaged(folder / "bad")
    assert "- bad: submission.json is not readable JSON" in check()
    damaged(folder / "board-grades")
    (folder / "link").symlink_to("untouched")
    said = check()
    assert "Only the maintainer commits" in said and "link is a link" in said
    folder.rename(repository / "elsewhere")
    folder.symlink_to("../elsewhere")
    assert "data/submissions is a link" in check()
