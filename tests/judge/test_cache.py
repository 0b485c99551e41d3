import json
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from pediabench_lm.core.records import Ungraded, Verdict
from pediabench_lm.judge import cache as cache_module
from pediabench_lm.judge.cache import VerdictCache
from pediabench_lm.judge.grading import estimate_cost, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.chat_server import Response, chat_server
from tests.support.judges import essay, essays

SAMPLE = Path(__file__).with_name("verdicts_v1.sqlite3")


@pytest.fixture
def server():
    with chat_server(lambda _: f"理由：{'尚可' * 100}\n综合评分：4") as server:
        yield server


@pytest.fixture
def settings(server):
    return JudgeSettings("m", server.url)


def change_cache(statement):
    with closing(sqlite3.connect(VerdictCache().path, isolation_level=None)) as database:
        database.execute(statement)


def connect_with(monkeypatch, pragma):
    """Make SQLite itself fail as it does on such a disk, which permissions cannot do to root."""
    connect = cache_module._connect

    def restricted(path):
        database = connect(path)
        database.execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(cache_module, "_connect", restricted)


def test_a_cache_of_the_first_format_still_answers():
    shutil.copy(SAMPLE, VerdictCache().path)
    # Through the dry run, which sends nothing, so that the keys are pinned as well.
    settings = JudgeSettings("sample", "http://127.0.0.1:8000/v1")
    assert estimate_cost([essay(1)], settings).cached == 1
    verdict = grade_answers([essay(1)], settings).verdicts["es-0001"]
    assert verdict == Verdict(3.5, "sample", "漏了喂养。", {"completeness": 3})


@pytest.mark.parametrize(
    ("caveat", "code"),
    [
        (
            "m refuses temperature 0, so its grades vary more between calls",
            "judge_refuses_temperature",
        ),
        ("m would more likely have written something other than a score", "judge_prefers_no_score"),
    ],
)
def test_an_old_caveat_becomes_its_notice(caveat, code):
    row = json.dumps({"verdict": {"score": 4, "judge": "m"}, "caveat": caveat})
    with closing(VerdictCache()) as cache:
        database = cache.open_to_write()
        crc = zlib.crc32(f"old{row}".encode())
        database.execute("INSERT INTO verdicts VALUES ('old', ?, ?)", (row, crc))
        [notice] = cache.put("new", cache.get("old")).notices
        assert notice.startswith(caveat)
        assert cache.get("new").notices[0].code == code


def test_a_newer_cache_is_left_alone(server, settings):
    change_cache("PRAGMA user_version = 2")
    assert "Upgrade" in grade_answers(essays(1), settings).stopped
    assert not server.requests


@pytest.mark.parametrize(
    ("damage", "fewest_recovered"),
    [
        (lambda content: b"not a database" * 99, 0),
        (lambda content: content[: len(content) // 2], 10),
        (lambda content: content[:20480] + b"\xff" * 4096 + content[24576:], 30),
    ],
    ids=["overwritten", "truncated", "one bad page"],
)
def test_a_damaged_cache_is_set_aside_and_salvaged(settings, damage, fewest_recovered):
    sound = grade_answers(essays(40), settings)
    path = VerdictCache().path
    path.write_bytes(damaged := damage(path.read_bytes()))
    grading = grade_answers(essays(40), settings)
    assert grading.verdicts == sound.verdicts
    assert fewest_recovered <= grading.cached < 40
    assert f"damaged. {grading.cached} verdicts were recovered" in grading.warnings[0]
    assert [file.read_bytes() for file in path.parent.glob("*.damaged-*")] == [damaged]
    assert grade_answers(essays(40), settings).calls == 0


@pytest.mark.parametrize("ruling", ["'{'", "x'ff'", "replace(ruling, '4.0', '9.0')"])
def test_a_damaged_row_is_asked_for_again(settings, ruling):
    grade_answers(essays(1), settings)
    change_cache(f"UPDATE verdicts SET ruling = {ruling}")
    second, third = (grade_answers(essays(1), settings) for _ in range(2))
    assert (second.verdicts["es-0001"].score, second.calls, third.calls) == (4, 1, 0)


def test_a_read_only_cache_answers_but_nothing_is_bought(server, settings, monkeypatch):
    grade_answers(essays(2), settings)
    connect_with(monkeypatch, "query_only = ON")
    assert grade_answers(essays(2), settings).stopped is None
    grading = grade_answers(essays(3), settings)
    assert "readonly" in grading.stopped
    assert "PEDIABENCH_CACHE" in grading.stopped
    assert [type(v) for v in grading.verdicts.values()] == [Verdict, Verdict, Ungraded]
    assert len(server.requests) == 2


def test_a_cache_folder_that_cannot_be_made_stops_before_any_call(settings, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "file" / "cache"))
    grading = grade_answers(essays(1), settings)
    assert "PEDIABENCH_CACHE" in grading.stopped
    assert grading.calls == 0


def test_a_full_disk_stops_the_spending_and_keeps_what_arrived(settings, monkeypatch):
    connect_with(monkeypatch, "max_page_count = 5")
    grading = grade_answers(essays(100), settings)
    assert "full" in grading.stopped
    assert sum(isinstance(v, Verdict) for v in grading.verdicts.values()) == grading.calls < 40


def test_the_first_of_two_verdicts_stands():
    with closing(VerdictCache()) as one, closing(VerdictCache()) as other:
        one.open_to_write()
        other.open_to_write()
        first = one.put("key", Verdict(4, "m"))
        assert other.put("key", Verdict(2, "m")) == first


GRADE_IN_A_PROCESS = """
import sys
from pediabench_lm.judge.grading import grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.judges import essays
grading = grade_answers(essays(60), JudgeSettings("m", sys.argv[1], concurrency=2))
print(grading.stopped, [verdict.score for verdict in grading.verdicts.values()])
"""


@pytest.mark.slow
def test_two_processes_share_one_cache_and_the_work(server, monkeypatch, tmp_path, pytestconfig):
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path / "缓 存"))
    # Like a real judge, this one does not give the same grade twice.
    server.script = lambda request: Response(f"综合评分：{request.number % 6}", delay=0.05)
    command = [sys.executable, "-c", GRADE_IN_A_PROCESS, server.url]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=pytestconfig.rootpath)
        for _ in range(2)
    ]
    one, other = (process.communicate(timeout=120)[0] for process in processes)
    assert one.startswith("None [")
    assert one == other
    assert len(server.requests) < 80
