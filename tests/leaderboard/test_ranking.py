from dataclasses import replace

import pytest

from pediabench_lm.core.records import JudgeIdentity, QuestionType
from pediabench_lm.leaderboard.labels import shown_rank
from pediabench_lm.leaderboard.ranking import Entry, rank_entries
from pediabench_lm.leaderboard.verification import verify_submission
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import UNWEIGHTED
from tests.support.reports import with_provenance
from tests.support.runs import SCRIPTED_JUDGE
from tests.support.submissions import submission

pytestmark = pytest.mark.usefixtures("official")


def entry_in(folder):
    verified = verify_submission(folder)
    return Entry("base", "base", verified.submission, verified.scored, (), verified.scored.card)


def rank_and_id(place):
    return f"{place.rank or '—'}{'=' if place.shared else ''}{place.entry.id}"


def test_only_entries_with_the_same_conditions_are_ranked_together(tmp_path):
    base = entry_in(submission(tmp_path / "s"))

    def variant(name, **fields):
        scored = replace(base.scored, run=with_provenance(base.scored.run, **fields))
        return replace(base, id=name, scored=scored)

    def asked(kind, **fields):
        setups = base.submission.setups
        return {**setups, kind: setups[kind].model_copy(update=fields)}

    generation = base.submission.setups[QuestionType.MC].generation
    rankings = rank_entries(
        [
            base,
            variant(
                "more-tokens",
                setups=asked(QuestionType.MC, generation=generation | {"max_gen_toks": 99}),
            ),
            variant(
                "hot", setups=asked(QuestionType.MC, generation=generation | {"temperature": 1.5})
            ),
            variant("template", setups=asked(QuestionType.MC, chat_template=False)),
            variant("judge", judge=replace(SCRIPTED_JUDGE, models=("another",))),
            variant("rubric", judge=replace(SCRIPTED_JUDGE, rubric="2")),
            variant("essay-prompt", setups=asked(QuestionType.ES, prompt="another")),
            variant("five-shot", setups=asked(QuestionType.MC, num_fewshot=5, fewshot_seed=1)),
            *(variant(f"people-{n}", judge=JudgeIdentity("people")) for n in (1, 2)),
            *(variant(f"sheet-{n}", setups={}) for n in (1, 2)),
        ]
    )
    assert "token limit for MC: as needed, up to 32,768, and 99" in rankings[0].notices[0]
    tables = {"full": set(), "objective": set()}
    for ranking in rankings:
        rows = " ".join(map(rank_and_id, ranking.places))
        tables[ranking.division.track].add(rows)
    assert tables["full"] == {
        "1=base 1=more-tokens",
        *("1judge", "1rubric", "1essay-prompt", "1five-shot", "1hot", "1template"),
        *("—people-1", "—people-2", "—sheet-1", "—sheet-2"),
    }
    assert tables["objective"] == {
        "1=base 1=essay-prompt 1=judge 1=more-tokens 1=people-1 1=people-2 1=rubric",
        *("1five-shot", "1hot", "1template", "—sheet-1", "—sheet-2"),
    }


def test_a_chain_of_close_entries_does_not_tie_the_whole_table(tmp_path):
    base = entry_in(submission(tmp_path / "s", objective_only=True))
    right = [g.question.id for g in base.scored.grades if g.credit and g.question.type == "mc"]

    def losing(count):
        lost = set(right[:count])
        grades = [replace(g, credit=0) if g.question.id in lost else g for g in base.scored.grades]
        card = build_scorecard(grades, base.scored.run.provenance, UNWEIGHTED)
        return replace(base, id=f"lost-{count}", scored=ScoredRun(base.scored.run, grades, card))

    # Pairing shows a loss of 20 questions, though the intervals overlap, but not one of 10.
    (ranking,) = rank_entries([losing(count) for count in (20, 0, 40, 10, 30)])
    assert [shown_rank(place, ranking) for place in ranking.places] == ["1=", "1=", "3=", "3=", "5"]
    assert [place.entry.id for place in ranking.places][2] == "lost-20"
