"""What release 0.1.0 stored keeps opening, with the same scores. README.md lists the samples.

Never regenerate a sample: add a new one.
"""

import gzip
import json
import re
import socket
import zipfile
from pathlib import Path

import pytest

import pediabench_lm as pb
from pediabench_lm.core.thinking import strip_thinking
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.submissions import graded_board

SAMPLES = Path(__file__).parent / "version-1"
FOLDERS = [
    "run-messy",
    "run-weighted",
    "run-no-text",
    "run-stray-warning",
    "run-interrupted",
    "report-from-sheet",
    "report-from-lm-eval",
]
SUBMISSIONS = ["submission-full", "submission-objective"]
CLAIMS = ("total", "objective_total", "types", "groups")
# Wording, versions, and what is only derived from the bootstrap's draws.
NOT_COMPARED = {"format_version", "warnings", "caveats", "english", "chinese", "flags", "p_value"}
NOT_COMPARED |= {"arguments", "notes", "versions", "real"}


@pytest.fixture(autouse=True)
def faults_as_then(monkeypatch):
    """Cut replies and failed calls are missing now, as test_old_limits.py shows. Here they count
    as they did then, so that every other figure can be compared.
    """
    for module in ("folder", "lm_eval_output"):
        monkeypatch.setattr(f"pediabench_lm.runs.{module}.is_old_fault", lambda *_: False)
    monkeypatch.setattr("pediabench_lm.runs.folder.as_planned", lambda run, *_: run)


@pytest.fixture(autouse=True)
def misread_as_then(monkeypatch):
    """Some answers just after a terminal's colour code were missed then, and are read now."""
    missed = re.compile(r"\x1b\[31m\x00?(?:[对错A]|1\. [A-J])\b")
    monkeypatch.setattr(
        "pediabench_lm.extract.text.strip_thinking",
        lambda reply: missed.sub("", strip_thinking(reply)),
    )


def unpack(name, parent):
    with zipfile.ZipFile(SAMPLES / f"{name}.zip") as archive:
        archive.extractall(parent / name)
    return parent / name


def recorded(name):
    return json.loads(gzip.decompress((SAMPLES / f"{name}.expected.json.gz").read_bytes()))


def read_json(path):
    return json.loads(path.read_bytes())


def succeed(*arguments):
    finished = pediabench(*arguments)
    assert finished.code == 0, finished.text


# Intervals of fewer questions were too narrow or off centre, and have been corrected since.
STEADY_QUESTIONS, INTERVAL_SLACK = 250, 0.3


def changes(old, new, path="", steady=False):
    """Where `new` lacks or differs from a value of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        size = old.get("questions", sum(t["questions"] for t in old.get("types", {}).values()))
        for key in old.keys() - NOT_COMPARED:
            yield from changes(
                old[key],
                new.get(key, "absent"),
                f"{path}.{key}",
                isinstance(size, int) and size >= STEADY_QUESTIONS,
            )
    elif path.endswith("interval") and old and isinstance(new, list):
        overlap = new[0] < old[1] and old[0] < new[1]
        if not (
            new == pytest.approx(old, abs=INTERVAL_SLACK * (old[1] - old[0])) if steady else overlap
        ):
            yield f"{path}: {old} became {new}"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{path}[{index}]")
    elif path.endswith("difference"):  # no score, and now summed in another order
        yield from [] if new == pytest.approx(old, abs=1e-12) else [f"{path}: {old} became {new}"]
    elif old != new:
        yield f"{path}: {old!r:.200} became {new!r:.200}"


def check_report(report, expected):
    assert sorted(changes(expected, report)) == []
    for field in ("groups", "levels", "confusion", "graded_by", "jury"):
        assert report[field].keys() == expected[field].keys()
    now, then = ({caveat["kind"] for caveat in side["caveats"]} for side in (report, expected))
    # A sheet's own questions were wrongly counted as a part of PediaBench.
    # And a type that was never asked made the others partial.
    is_short = any(part["questions"] and part["missing"] for part in report["types"].values())
    assert now >= then - ({"partial"} if "unconfirmed" in now or not is_short else set())


def reading(grade):
    """A PA reading is kept as candidates' numbers, so that no official text is stored."""
    if grade.question.type != "pa" or grade.reading is None:
        return grade.reading
    shown = grade.question.candidates
    return [shown.index(line) + 1 if line in shown else 0 for line in grade.reading.split("\n")]


def check_scored(scored, expected):
    questions = {g.question.id: [reading(g), g.outcome, g.points, g.cut_off] for g in scored.grades}
    assert questions == expected["questions"]
    check_report(scored.card.model_dump(mode="json"), expected["report"])


def check_folder(folder, expected):
    """Both the report that was written there, and the folder when it is opened again."""
    check_report(read_json(folder / "report.json"), expected["report"])
    check_scored(pb.score(folder), expected)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_has_the_same_scores(name, tmp_path):
    check_scored(pb.score(unpack(name, tmp_path)), recorded(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_reports_elsewhere_and_in_place(name, tmp_path):
    folder, expected = unpack(name, tmp_path), recorded(name)
    for out in (tmp_path / "new", folder, folder):
        (out / "report.json").unlink(missing_ok=True)
        succeed("report", folder, "--out", out)
        check_folder(out, expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("shards", ["1", "2"]),
        ("lm-eval-output", ["."]),
        ("sheet-own-keys", ["own-keys.csv"]),
        ("template-xlsx", ["template.xlsx"]),
        ("template-csv", ["template.csv"]),
    ],
)
def test_other_inputs_give_the_same_report(name, inputs, tmp_path):
    folder, expected = unpack(name, tmp_path), recorded(name)
    paths = [folder / path for path in inputs]
    # That release read every difficulty column as Dc. This sheet's replies show no direction.
    meaning = "dc" if name == "sheet-own-keys" else None
    check_scored(pb.score(paths, difficulty_column=meaning), expected)
    options = ["--difficulty-column", meaning] if meaning else []
    succeed("report", *paths, *options, "--out", tmp_path / "new")
    check_folder(tmp_path / "new", expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("endpoint", "key"), [("/chat/completions", "placeholder"), ("", "another")]
)
def test_a_killed_run_asks_only_for_what_is_missing(endpoint, key, tmp_path):
    """The server is on another port. The second case also respells its URL, and changes keys."""
    folder, expected = unpack("run-interrupted", tmp_path), recorded("run-interrupted")
    calls = {json.dumps(c["request"]["messages"], sort_keys=True): c for c in expected["calls"]}

    # Unfinished thinking with no finish reason is a failed call now, so the server gives one.
    expected["resumed"]["report"]["types"]["es"]["cut_off_known"] = True
    for setup in expected["resumed"]["report"]["provenance"]["setups"].values():
        setup["generation"]["until"] = []  # a chat gets none of our stop strings now

    def call_of(request):
        return calls.get(json.dumps(request.body["messages"], sort_keys=True))

    def script(request):
        call = call_of(request)
        return Response(call["text"], call["finish_reason"] or "stop") if call else error(400)

    with chat_server(script) as server:
        model_args = expected["model_args"].replace("placeholder", key)
        model_args += f",base_url={server.url}{endpoint}"
        for _ in range(2):
            succeed("run", *expected["arguments"], "--model_args", model_args, "--out", folder)
            assert len(server.requests) == len(calls)
    for request in server.requests:
        assert (
            list(changes(call_of(request)["request"] | {"stop": ["<|end|>"]}, request.body)) == []
        )
    check_folder(folder, expected["resumed"])


@pytest.fixture
def connections(monkeypatch):
    """Refuses every connection, and lists the addresses that were tried."""
    tried = []

    def refuse(_, address):
        tried.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket.socket, "connect_ex", refuse)
    return tried


@pytest.mark.slow
def test_the_verdict_cache_answers_without_a_call(tmp_path, monkeypatch, connections):
    folder, expected = unpack("verdict-cache", tmp_path), recorded("verdict-cache")
    monkeypatch.setenv("PEDIABENCH_CACHE", str(folder / "cache"))
    for out in (tmp_path / "first", tmp_path / "second"):
        succeed("report", folder / "ungraded", "--out", out, *expected["arguments"])
        assert connections == []
        check_folder(out, expected)
        warnings = read_json(out / "report.json")["warnings"]
        assert any("juror-b" in text and "temperature" in text for text in warnings)


@pytest.mark.slow
def test_a_folder_knows_its_own_judge_without_the_cache(tmp_path, connections):
    folder, expected = unpack("verdict-cache", tmp_path) / "graded", recorded("verdict-cache")
    succeed("report", folder, "--out", folder, *expected["arguments"])
    assert connections == []
    check_folder(folder, expected)


def test_a_difficulty_table_gives_the_same_weights(tmp_path):
    table = unpack("difficulty-with-warnings", tmp_path) / "difficulty.json"
    folder, expected = unpack("run-messy", tmp_path), recorded("difficulty-with-warnings")
    scored = pb.score(folder, difficulty=table)
    check_scored(scored, expected)
    assert any("weak" in text for text in scored.card.warnings)  # the model that is near chance


@pytest.mark.slow
def test_a_comparison_has_the_same_differences(tmp_path):
    stored = read_json(unpack("comparison-with-flags", tmp_path) / "comparison.json")
    runs = [unpack(name, tmp_path) for name in recorded("comparison-with-flags")["runs"]]
    succeed("compare", *runs, "--out", tmp_path / "comparison-with-flags")
    again = read_json(tmp_path / "comparison-with-flags" / "comparison.json")
    assert sorted(changes(stored, again)) == []
    assert all(pair["flags"] for pair in again["pairs"])


@pytest.mark.slow
def test_a_converted_dataset_has_the_same_rows(tmp_path):
    from pyarrow import parquet

    def rows(folder):
        files = sorted(folder.rglob("*.parquet"))
        return {str(f.relative_to(folder)): parquet.read_table(f).to_pylist() for f in files}

    folder = unpack("converted-dataset", tmp_path)
    stored = rows(folder)
    assert len(stored) == 5
    for table in stored.values():
        assert list(changes(table, pb.load_dataset(table[0]["type"]).to_list())) == []
    succeed("data", "convert", "--out", folder)
    assert list(changes(stored, rows(folder))) == []


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_a_submission_verifies_and_is_packed_again(name, official, tmp_path):
    folder, expected = unpack(name, tmp_path), recorded(name)
    succeed("verify", folder)
    succeed("submit", folder, "--name", "Again", "--out", tmp_path / "again")
    claims = {key: expected["report"][key] for key in CLAIMS}
    assert sorted(changes(claims, read_json(tmp_path / "again" / "submission.json"))) == []
    scored = pb.score(tmp_path / "again")
    # Five more questions have been flagged since.
    then = expected["report"].pop("without_flagged")
    assert scored.card.without_flagged.removed == then["removed"] + 5
    check_scored(scored, expected)


def test_the_site_is_rebuilt_over_its_listing(official, tmp_path):
    site, expected = unpack("site", tmp_path), recorded("site")["leaderboard"]
    listed = read_json(site / ".pediabench-site.json")["files"]
    for name in [*listed, "CNAME"]:
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).touch()
    entries = [unpack(name, tmp_path / "entries") for name in SUBMISSIONS]
    graded_board(tmp_path / "entries")
    succeed("leaderboard", *entries, "--out", site, "--strict", "--processes", 1)

    def figures(board):
        place = ("name", "rank", "shared", "score", "interval")
        return {
            "entries": {e["name"]: {key: e[key] for key in CLAIMS} for e in board["entries"]},
            "rankings": [
                [ranking["track"], *({key: p[key] for key in place} for p in ranking["places"])]
                for ranking in board["rankings"]
            ],
            "baselines": board["baselines"],
        }

    assert sorted(changes(figures(expected), figures(read_json(site / "leaderboard.json")))) == []
    assert (site / "CNAME").exists()
    for name in listed:
        assert not (site / name).exists() if "withdrawn" in name else (site / name).stat().st_size
