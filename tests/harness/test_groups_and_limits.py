import pytest

import pediabench_lm as pb
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.runs.plan import make_plan
from tests.support.harness import ScriptedModel, evaluate, metric
from tests.support.runs import right_reply, wrong_reply

pytestmark = pytest.mark.usefixtures("quick_lm_eval")


def middling(question):
    return (right_reply if int(fingerprint(question.id), 16) % 3 else wrong_reply)(question)


@pytest.mark.parametrize("data", ["demo", "official"])
def test_twelve_rows_whose_mean_is_the_tasks_accuracy(data, request, tmp_path):
    if data == "official":
        request.getfixturevalue("official")
    whole = evaluate(middling, "pediabench_mc", out=tmp_path / "whole")
    rows = evaluate(middling, "pediabench_mc_by_disease", out=tmp_path / "rows")
    assert metric(rows, "mc_by_disease", "accuracy") == pytest.approx(
        metric(whole, "mc", "accuracy")
    )
    card = pb.score(tmp_path / "rows").card
    assert card.model_dump(exclude={"provenance"}) == pb.score(tmp_path / "whole").card.model_dump(
        exclude={"provenance"}
    )
    assert pb.compare([tmp_path / "rows", tmp_path / "whole"]).pairs[0].comparable
    for group in Group:
        assert metric(rows, f"mc_{group.lower()}", "accuracy") == pytest.approx(
            card.groups[group].score
        )
        assert group.english in rows["results"][f"pediabench_mc_{group.lower()}"]["alias"]

    shown = whole["results"]["pediabench_mc"]
    assert ("estimated_weighted_score,none" in shown) == (data == "official")
    if data == "official":
        assert shown["estimated_weighted_score,none"] == pytest.approx(card.paper_scale.mc)
        assert shown["estimated_weighted_score_stderr,none"] > shown["accuracy_stderr,none"]


def test_both_in_one_command_are_read_once(tmp_path):
    replies = iter("AB" * 100)
    evaluate(lambda _: next(replies), "pediabench_mc,pediabench_mc_by_disease", out=tmp_path)
    assert pb.score(tmp_path).card.types["mc"].missing == 0


def test_a_limit_takes_the_questions_of_run_and_keeps_each_documents_place(official, tmp_path):
    questions = load_questions(QuestionType.TOF)
    logged = evaluate(right_reply, "pediabench_tof", limit=24)["samples"]["pediabench_tof"]
    assert all(questions[line["doc_id"]].id == line["doc"]["id"] for line in logged)
    assert len({line["doc"]["group"] for line in logged}) == 12
    plan = make_plan(pb.RunSettings(tmp_path, tasks="pediabench_tof", limit=24))
    assert [line["doc"]["id"] for line in logged] == [question.id for question in plan.questions]


def test_samples_still_name_rows():
    model = ScriptedModel(right_reply)
    evaluate(model, "pediabench_mc", samples={"pediabench_mc": [0, 2]})
    assert [request.doc["id"] for request in model.requests] == ["mc-0002", "mc-0004"]
