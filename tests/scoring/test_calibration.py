import json
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import WEIGHTED_TYPES, Reply
from pediabench_lm.scoring.weights import read_table
from tests.support.runs import right_reply, scripted_run


def panel(size, skill, **options):
    return [scripted_run(f"m{n}", skill, types=WEIGHTED_TYPES, **options) for n in range(size)]


def test_the_coefficient_sets_the_weights(tmp_path):
    runs = panel(20, 0)
    counts = {"mc-0002": 17, "mc-0003": 16, "mc-0004": 10, "mc-0005": 4}
    for key, count in counts.items():
        for run in runs[:count]:
            run.replies[key] = Reply(right_reply(run.questions[key]))
    table = pb.calibrate(runs, tmp_path / "table.json")
    assert read_table(tmp_path / "table.json") == table
    assert [model.name for model in table.panel] == [f"m{n}" for n in range(20)]
    scored = pb.score(runs[0], difficulty=tmp_path / "table.json")
    assert [grade.points for grade in scored.grades if grade.points] == [0.5, 1, 1.5, 2]
    assert scored.card.types["mc"].score == 5 / (5 + 34 * 2)
    assert scored.card.weighting == table.title


def doubts(runs):
    return " ".join(pb.calibrate(runs).warnings)


def test_doubtful_panels_are_named():
    assert doubts(panel(10, 0.7)).startswith("Demo set")
    assert len(pb.calibrate(panel(10, 0.7)).warnings) == 1
    assert "panel is small: 3" in doubts(panel(3, 0.7))
    assert "near chance" in doubts(panel(10, 0.3))
    assert "share 10 of the 62" in doubts(panel(2, 0.7) + panel(1, 0.7, limit=5))
    assert "repeat another's replies" in doubts(panel(1, 0.7) * 2)


def test_a_tables_doubts_reach_the_report():
    card = pb.score(scripted_run(), difficulty=pb.calibrate(panel(2, 0.7))).card
    assert any("panel is small" in warning for warning in card.warnings)


def test_a_table_fits_only_its_own_data():
    run = scripted_run()
    data = replace(run.provenance.data, hashes=dict.fromkeys(WEIGHTED_TYPES, "other"))
    other = replace(run, provenance=run.provenance.model_copy(update={"data": data}))
    with pytest.raises(InputError, match="calibrated on another ToF workbook"):
        pb.score(other, difficulty=pb.calibrate([run]))
    with pytest.raises(InputError, match="Different data for ToF"):
        pb.calibrate([run, other])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade pediabench-lm"),
        ({"format_version": None}, "no format_version"),
        ({"models_right": {"mc-0002": 3}}, "3 right in a panel of 2"),
        ({"models_right": {"mc-0002": -1}}, "models_right.mc-0002"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, change, message):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(pb.calibrate(panel(2, 0.7)).model_dump(mode="json") | change))
    with pytest.raises(InputError, match=f"table.json.*{message}"):
        read_table(path)
