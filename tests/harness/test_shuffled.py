import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.dataset.workbooks import load_questions
from tests.support.harness import ScriptedModel, evaluate, metric
from tests.support.robustness import Student

pytestmark = pytest.mark.usefixtures("quick_lm_eval")
BOTH = "pediabench_mc,pediabench_mc_shuffled"


class Reading(ScriptedModel):
    def _reply(self, request):
        return self.reply_to(request.args[0])


def test_it_scores_against_the_moved_key_and_no_report_takes_its_replies(tmp_path):
    results = evaluate(Reading(Student(knows=1)), BOTH, out=tmp_path)
    assert metric(results, "mc_shuffled", "accuracy") == 1
    assert "options shuffled" in results["results"]["pediabench_mc_shuffled"]["alias"]
    card = pb.score(tmp_path).card
    assert (card.types["mc"].score, card.types["mc"].questions) == (1, len(load_questions("mc")))
    assert "shuffled_left_out" in [notice.code for notice in card.warnings]
    with pytest.raises(InputError, match="not in the official order"):
        pb.score(next(tmp_path.rglob("samples_pediabench_mc_shuffled_*")))


def test_a_limit_takes_the_same_questions_and_memorised_letters_fail(tmp_path):
    results = evaluate(Reading(Student(memorised=1)), BOTH, limit=8)
    assert [metric(results, task, "accuracy") for task in ("mc", "mc_shuffled")] == [1, 0]
    usual, moved = ([line["doc"]["id"] for line in lines] for lines in results["samples"].values())
    assert usual == moved

    evaluate(lambda q: q.answer, "pediabench_mc_shuffled", out=tmp_path, limit=2)
    with pytest.raises(InputError, match="not in the official order"):
        pb.score(tmp_path)
