"""What a run folder has gained since release 0.1.0 keeps opening. README.md lists the samples."""

import gzip
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import pediabench_lm as pb
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.dataset.quotes import MASK
from pediabench_lm.judge.grading import judge_origin
from pediabench_lm.robustness.evidence import Variants
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.readings import answer_of, stored_readings

SAMPLES = Path(__file__).parent / "version-2"
EXPECTED = json.loads(gzip.decompress((SAMPLES / "masked-copy.expected.json.gz").read_bytes()))


@pytest.fixture
def run(tmp_path):
    with zipfile.ZipFile(SAMPLES / "masked-copy.zip") as archive:
        archive.extractall(tmp_path)
    return load_run(tmp_path)


def whole(reply):
    return [reply.text, reply.thinking and reply.thinking.read()]


def scores_in(value):
    """Without the intervals, which depend on NumPy's draws, and without wording."""
    if not isinstance(value, dict):
        return pytest.approx(value) if isinstance(value, float) else value
    return {k: scores_in(v) for k, v in value.items() if "interval" not in k and k != "notices"}


def only(keys, value):
    """A later release may have more keys."""
    return {k: only(v, value[k]) for k, v in keys.items()} if isinstance(keys, dict) else value


def test_masked_replies_are_restored(run):
    for name in ("replies.jsonl", "variants.jsonl"):
        assert MASK in (run.folder / name).read_text("utf-8")
    assert {key: whole(reply) for key, reply in run.replies.items()} == EXPECTED["replies"]
    variants = {" ".join((k, *way)): whole(r) for (k, way), r in Variants.of(run).replies.items()}
    assert variants == EXPECTED["variants"]


def test_marks_still_name_the_same_key_points(run):
    assert {
        key: [v.score, list(v.marks), v.harmful, list(key_points(run.questions[key].answer))]
        for key, v in run.verdicts.items()
    } == EXPECTED["verdicts"]


def test_the_judge_finds_its_readings_and_the_scores_are_the_same(run):
    judge = pb.JudgeSettings(["scripted-judge"], EXPECTED["judge_url"], rubric="points")
    lines = stored_readings(run.folder, run, judge_origin(judge))
    readings = {line.id: answer_of(run.questions[line.id], line.words) for line in lines}
    assert readings == EXPECTED["readings"] != {}
    card = pb.score(replace(run, reader="scripted-judge", readings=readings)).card
    expected = scores_in(EXPECTED["report"])
    del expected["robustness"]["scoring_version"]
    assert only(expected, card.model_dump(mode="json")) == expected
