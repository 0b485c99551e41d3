import pediabench_lm as pb
from pediabench_lm.comparison.outputs import render_calibration
from pediabench_lm.core.records import WEIGHTED_TYPES
from tests.support.runs import scripted_run


def test_the_panel_and_its_levels_stand_beside_the_papers():
    skills = {"甲": 1, "乙": 1, "丙": 0}
    runs = [scripted_run(*model, types=WEIGHTED_TYPES, limit=10) for model in skills.items()]
    rows = [line.split() for line in render_calibration(pb.calibrate(runs)).splitlines()]
    assert ["甲", "100.0"] in rows
    assert ["丙", "0.0"] in rows
    assert ["Simple", "0.5", "0", "19", "0", "534"] in rows
    assert ["Normal", "1", "10", "143", "10", "1,360"] in rows
