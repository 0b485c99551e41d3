"""Every bash and python block in the docs is run, a page at a time. sh blocks cannot run in CI.

Small and scripted models stand in for the ones that a page names, and every URL is a loopback one.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from pediabench_lm import score
from pediabench_lm.cli.main import app
from pediabench_lm.cli.options import DEMO_MODEL
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.xlsx_writer import Table, write_workbook
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.question_reader import read_questions
from tests.support.chat_server import chat_server
from tests.support.command import pediabench
from tests.support.judges import clauses_given, judge_by
from tests.support.runs import scripted_folder

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "tasks" / "README.md", *MANUAL]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHORT_REPLIES = ["--gen_kwargs", "max_gen_toks=2"]
LM_EVALS_FLAGS = {"--include_path", "--log_samples", "--metadata", "--output_path", "--use_cache"}


def blocks(page, *languages):
    found = FENCE.findall(page.read_text("utf-8"))
    return [(language, code) for language, code in found if language in languages]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def model_or_judge(request):
    return judge_by(clauses_given)(request) if "<<<回答开始" in request.prompt else "C"


class Reader:
    """Someone who follows a page, and already has what it supposes."""

    def __init__(self, request, monkeypatch, url):
        self.request, self.monkeypatch, self.url = request, monkeypatch, url

    def run_line(self, line):
        line = re.sub(r'https?://[^\s,"]+', self.url, line)
        words = [word for word in shlex.split(line) if word != "export"]
        while words and re.fullmatch(r"[A-Z_]+=.*", words[0]):
            self.monkeypatch.setenv(*words.pop(0).split("=", 1))
        if not words:
            return
        self.supply(line, words)
        if words[0] == "python":
            assert subprocess.run([sys.executable, *words[1:]], capture_output=True).returncode == 0
        elif words[0] == "lm_eval":
            from lm_eval.__main__ import cli_evaluate
            from lm_eval.tasks._index import TaskIndex

            # Indexing lm-eval's own tasks takes long, and test_packaging does it.
            build = TaskIndex.build
            with self.monkeypatch.context() as patch:
                patch.setattr(TaskIndex, "build", lambda _, paths: build(paths[1:]))
                small = self.request.getfixturevalue("small_model")
                words = [word.replace(DEMO_MODEL, small) for word in words]
                patch.setattr(sys, "argv", [*words, *SHORT_REPLIES])
                cli_evaluate()
        else:
            assert words[0] == "pediabench"
            local_run = words[1] == "run" and "base_url" not in line
            trial = [*SHORT_REPLIES, "--limit", 1] if local_run else []
            finished = pediabench(*words[1:], *trial)
            assert finished.code == 0, f"{line}\n{finished.text}"

    def supply(self, line, words):
        if "SmolLM2" in line or "--demo" in words:
            self.request.getfixturevalue("small_model")
        for folder in set(re.findall(r"models/[\w.-]+", line)):
            from huggingface_hub import snapshot_download

            name = self.request.getfixturevalue("small_model")
            snapshot_download(name, allow_patterns=["*.json", "*.safetensors"], local_dir=folder)
        if words[1] == "submit":
            shutil.copytree(self.request.getfixturevalue("official_folder"), "data")
            Path("data").chmod(0o755)
            with self.monkeypatch.context() as official:
                official.delenv("PEDIABENCH_DATA")
                words[2] = str(scripted_folder(Path("whole"), graded=True))
        elif words[1] != "run":
            for folder in re.findall(r"out/\w+-model\b", line):
                if not Path(folder).exists():
                    # A local judge takes seconds over each answer.
                    scripted_folder(Path(folder), folder, limit=1 if "--judge" in line else None)
        if "submission.xlsx" in words:
            header = ["题型", "疾病组", "正确回答", "模型回答"]
            rows = [["判断题", "新生儿疾病", "对", "对。"]]
            write_workbook(Path("submission.xlsx"), [Table("Sheet1", header, rows)])
        if "clinicians.xlsx" in words:
            self.request.getfixturevalue("official")
            essays = enumerate(load_questions(QuestionType.ES)[:40])
            rows = [[q.id, q.answer if n % 2 else "不知道", n % 2 * 5] for n, q in essays]
            header = ["id", "模型回答", "人工评分"]
            write_workbook(Path("clinicians.xlsx"), [Table("Sheet1", header, rows)])


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "bash", "python")], ids=name_of)
def test_a_pages_commands_work(page, request, monkeypatch, tmp_path, quick_lm_eval):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    variables = {}
    with chat_server(model_or_judge) as server:
        reader = Reader(request, monkeypatch, server.url)
        for language, code in blocks(page, "bash", "python"):
            if language == "python":
                reader.supply(code, ["python", "-c"])
                exec(code.replace("sample=12", "sample=2"), variables)
            else:
                for line in code.replace("\\\n", "").splitlines():
                    reader.run_line(line)


def flags_of(command):
    own = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def test_the_manual_names_only_flags_that_exist():
    known = flags_of(typer.main.get_command(app)) | LM_EVALS_FLAGS | {"--help"}
    for page in MANUAL:
        text = page.read_text("utf-8").replace("\\\n", "")
        for command in re.findall(r"(?:^|`)((?:--|pediabench )[^`\n]*)", text, re.MULTILINE):
            assert set(re.findall(r"(?<!\S)--\w[\w-]*", command)) <= known, page.name


def test_the_guide_for_contributors_names_only_files_that_exist():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    package = ROOT / "pediabench_lm"
    for folder, files in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", text, re.MULTILINE):
        for name in re.findall(r"`(.+?)`", files):
            assert (package / folder / name).exists()
    for name in re.findall(r"`([\w/*]+\.py)`", text):
        assert any(package.rglob(name)), name


def example_sheet(page, folder):
    [(_, rows)] = blocks(ROOT / "docs" / page, "csv")
    (folder / "example.csv").write_text(rows, "utf-8")
    return folder / "example.csv"


def test_the_example_of_own_questions_is_read(tmp_path):
    own = read_questions(example_sheet("own-questions.md", tmp_path))
    assert list(own.by_type) == ["tof", "mc", "es"]
    assert list(own.by_type["mc"][0].options) == ["A", "B", "C"]


def test_the_example_of_replies_is_read(tmp_path, official):
    grades = score(example_sheet("sheets.md", tmp_path)).grades
    assert [grade.reading for grade in grades] == ["对", "C"]


def test_the_chinese_readme_gives_the_same_commands():
    languages = ("sh", "bash", "bibtex")
    assert blocks(ROOT / "README.zh-CN.md", *languages) == blocks(ROOT / "README.md", *languages)


def test_ci_runs_the_readmes_test_command():
    _, command = blocks(ROOT / "README.md", "sh")[1]
    assert (ROOT / ".ci" / "run").read_text().endswith(f"\n{command}")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "README.zh-CN.md"], ids=name_of)
def test_links_lead_somewhere(page):
    text = FENCE.sub("", page.read_text("utf-8"))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
