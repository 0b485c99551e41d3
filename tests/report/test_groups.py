from dataclasses import replace

from pediabench_lm import api
from pediabench_lm.core.records import OBJECTIVE_TYPES, Group, QuestionType
from pediabench_lm.report.score_tables import group_view
from tests.support.reports import jury_run
from tests.support.runs import scripted_run


def test_one_ungraded_essay_puts_every_group_on_its_objective_score():
    groups = api.score(jury_run(ungraded=1)).card.groups
    assert sum(part.score is None for part in groups.values()) == 1
    view = group_view(groups)
    assert view.types == OBJECTIVE_TYPES
    assert [row.score for row in view.rows] == [part.objective_score for part in groups.values()]


def test_a_group_names_the_types_that_it_lacks():
    run = scripted_run(graded=True)
    kept = {
        key: q
        for key, q in run.questions.items()
        if q.group is not Group.ECC and (q.group, q.type) != (Group.ND, QuestionType.PA)
    }
    view = group_view(api.score(replace(run, questions=kept)).card.groups)
    lacks = {row.group: row.lacks.english for row in view.rows if row.lacks}
    assert lacks == {Group.ECC: "no questions", Group.ND: "no PA"}


def test_ungraded_essays_alone_give_no_score():
    view = group_view(api.score(scripted_run(types=[QuestionType.ES])).card.groups)
    assert {(row.score, row.lacks.english) for row in view.rows} == {(None, "ungraded")}
