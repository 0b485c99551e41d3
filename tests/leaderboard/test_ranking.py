from dataclasses import replace

import pytest

from pediabench_lm.leaderboard.labels import shown_rank
from pediabench_lm.leaderboard.ranking import Entry, rank_entries
from pediabench_lm.leaderboard.verification import verify_submission
from pediabench_lm.scoring.aggregate import build_scorecard
from pediabench_lm.scoring.scored import ScoredRun
from pediabench_lm.scoring.weights import UNWEIGHTED
from tests.support.reports import with_provenance
from tests.support.submissions import submission

pytestmark = pytest.mark.usefixtures("official")


def entry_in(folder):
    verified = verify_submission(folder)
    return Entry("base", "base", verified.submission, verified.scored, (), verified.scored.card)


def test_a_chain_of_close_entries_does_not_tie_the_whole_table(tmp_path):
    base = entry_in(submission(tmp_path / "s", objective_only=True))
    right = [g.question.id for g in base.scored.grades if g.credit and g.question.type == "mc"]

    def losing(count):
        lost = set(right[:count])
        grades = [replace(g, credit=0) if g.question.id in lost else g for g in base.scored.grades]
        card = build_scorecard(grades, base.scored.run.provenance, UNWEIGHTED)
        return replace(base, id=f"lost-{count}", scored=ScoredRun(base.scored.run, grades, card))

    # Pairing shows a loss of 20 questions, though the intervals overlap, but not one of 10.
    entries = [losing(count) for count in (20, 0, 40, 10, 30)]
    (ranking,) = rank_entries(entries)
    assert list(map(shown_rank, ranking.among_all.values())) == ["1=", "1=", "3=", "3=", "5"]
    assert ranking.entries[2].id == "lost-20"

    # Without the best, the standard entries tie in other ways.
    sheet = replace(entries[1].scored, run=with_provenance(base.scored.run, setups={}))
    entries[1] = replace(entries[1], scored=sheet)
    (ranking,) = rank_entries(entries)
    shown = [shown_rank(ranking.among_standard.get(entry)) for entry in ranking.entries]
    assert shown == ["—", "1=", "1=", "3=", "3="]
