"""scripts/measure_judge.py"""

import json
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pediabench_lm.core.errors import PediaBenchError
from tests.support.chat_server import chat_server
from tests.support.judges import judge_by, marking

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/measure_judge.py"))
POINTS = ["保暖", "喂养", "吸氧", "补液", "复查"]


@pytest.fixture
def rows(tmp_path):
    chance = random.Random(0)
    rows = [
        {
            "question": f"第{number % 6}题",
            "reference": f"{'；'.join(POINTS)}{'。' * (number % 6)}",
            "answer": "，".join(POINTS[: (given := chance.randint(1, 4))]) + "。" * (number % 9),
            "human": given + 1,
            "gpt4": chance.choice([1, 3, 5]),
        }
        for number in range(24)
    ]
    (tmp_path / "graded.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return rows


def measure(tmp_path, script):
    with chat_server(script) as server:
        SCRIPT["measure"](tmp_path / "graded.jsonl", judge_models=["m"], judge_url=server.url)


def test_both_rubrics_stand_beside_gpt_4_and_length(rows, tmp_path, capsys):
    measure(tmp_path, lambda r: (marking() if "[要点" in r.prompt else judge_by(lambda _: 1))(r))
    lines = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()]
    found = {name: [cell.split()[0] for cell in cells] for name, *cells in lines}

    people, gpt4 = (np.array([row[name] for row in rows]) * 20 for name in ("human", "gpt4"))
    lengths = [len(row["answer"]) for row in rows]
    assert found["m (rubric points)"] == ["1.00", "1.00", "-20", "20"]
    assert found["m (rubric v1)"][:3] == ["-", "-", f"{100 - people.mean():+.0f}"]
    assert found["GPT-4"][1] == f"{stats.spearmanr(gpt4, people).statistic:.2f}"
    assert found["Length alone"][::2] == [f"{stats.pearsonr(lengths, people).statistic:.2f}", "-"]


def test_with_an_ungraded_answer_there_is_no_figure(rows, tmp_path):
    with pytest.raises(PediaBenchError, match="no grade, so there is no figure"):
        measure(tmp_path, lambda _: "很好。")


def test_answers_to_one_question_count_as_one_in_an_interval():
    means = np.array([3.0, -1, 4, 1, 5, 9])
    errors, questions = np.repeat(means, 10), np.repeat(list("abcdef"), 10)
    _, *ends = SCRIPT["jackknife"](lambda rows: errors[rows].mean(), questions)
    assert ends == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
