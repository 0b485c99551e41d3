"""The small, unzipped files of release 0.1.0 keep opening. Never regenerate them: add new ones.

The verdict cache's sample is with the judge's tests, and the submission's with the leaderboard's.
"""

import shutil
from pathlib import Path

import pytest

import pediabench_lm as pb
from pediabench_lm.comparison.outputs import ComparisonDocument
from pediabench_lm.core.formats import read_document
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import read_table

VERSION_1 = Path(__file__).parent / "version-1"


def points(card):
    return {k.value: (t.points, t.max_points) for k, t in card.types.items() if t.questions}


def test_a_run_folder_gives_the_scores_of_its_report(tmp_path):
    folder = shutil.copytree(VERSION_1 / "run", tmp_path / "run")
    stored = read_document(Scorecard, folder / "report.json")
    card = pb.write_report(folder, folder).card
    assert card.total == stored.total == pytest.approx(29)
    assert points(card) == points(stored)
    assert (card.weighting, card.provenance.model) == (stored.weighting, stored.provenance.model)
    assert card.provenance.setups["mc"].generation == stored.provenance.setups["mc"].generation


def test_a_difficulty_table_keeps_its_fingerprint():
    table = read_table(VERSION_1 / "difficulty.json")
    assert table.title == "difficulty table b33708a4922d (panel of 3)"
    assert len(table.models_right) == 62


def test_lm_eval_output():
    assert points(pb.score(VERSION_1 / "harness").card) == {"tof": (2, 2), "mc": (2, 2)}


def test_a_filled_template():
    card = pb.score(VERSION_1 / "template.jsonl").card
    assert (card.edition, points(card)) == ("demo", {"tof": (1, 2)})


def test_a_comparison():
    comparison = read_document(ComparisonDocument, VERSION_1 / "comparison.json")
    assert [run.label for run in comparison.runs] == ["a", "b"]
    assert comparison.pairs[0].differences.types["ca"].questions == 1
