"""The figures that explain a score: levels, chosen letters, flawed questions and the jury."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from pediabench_lm.core.records import DataVersion, QuestionType, Verdict
from pediabench_lm.dataset.sources import flagged_questions, only_official
from pediabench_lm.scoring.intervals import Stratum, resample
from pediabench_lm.scoring.rules import Grade
from pediabench_lm.scoring.scorecard import Confusion, Harmful, JuryAgreement, Tally
from pediabench_lm.scoring.tallies import AS_THEY_ARE, split
from pediabench_lm.scoring.weights import Level

SEVERAL, NONE = "several", "none"  # the choice of a reply with several letters, or none
_DISPUTED_SHARE = 0.4  # of full marks, between the highest and the lowest juror


def verdicts_of(grades: Iterable[Grade]) -> list[Verdict]:
    """Return the judge's verdicts, without the answers that are ungraded."""
    return [grade.verdict for grade in grades if isinstance(grade.verdict, Verdict)]


def by_level(
    types: Mapping[QuestionType, Sequence[Grade]],
) -> dict[QuestionType, dict[Level, Tally]]:
    """Tally each weighted type by difficulty level."""
    tallies = {}
    for kind, grades in types.items():
        parts = split(grades, lambda grade: grade.level)
        levels = {level: AS_THEY_ARE.tally(parts[level]) for level in Level if level in parts}
        if levels:
            tallies[kind] = levels
    return tallies


def confusion(grades: Sequence[Grade]) -> Confusion:
    """Count what was chosen for each key, in the questions that have one answer."""
    pairs = Counter((g.question.answer, _choice_of(g)) for g in grades if not g.question.multi)
    keys, chosen = sorted({key for key, _ in pairs}), {choice for _, choice in pairs}
    choices = sorted({*keys, *chosen} - {SEVERAL, NONE})
    choices += [choice for choice in (SEVERAL, NONE) if choice in chosen]
    counts = tuple(tuple(pairs[key, choice] for choice in choices) for key in keys)
    return Confusion(keys=tuple(keys), choices=tuple(choices), counts=counts)


def flags_for(data: DataVersion) -> Mapping[str, str]:
    """Return the questions that are flagged as flawed, in the workbooks that are official."""
    return only_official(flagged_questions(), data)


def mean_sub_scores(grades: Sequence[Grade]) -> dict[str, float]:
    return _means(verdict.sub_scores for verdict in verdicts_of(grades))


def harmful_share(grades: Sequence[Grade], seed: int) -> Harmful | None:
    """Count the answers that the judge found harmful. None if it was not asked."""
    flags = [verdict.harmful for verdict in verdicts_of(grades) if verdict.harmful is not None]
    if not flags:
        return None
    share = resample([Stratum([(flag, 1) for flag in flags])], seed)
    return Harmful(
        flagged=sum(flags), answers=len(flags), share=share.score, interval=share.interval
    )


def jury_agreement(
    types: Mapping[QuestionType, Sequence[Grade]],
) -> dict[QuestionType, JuryAgreement]:
    """Measure how far the jurors' grades differ, for each type that a jury graded."""
    agreement = {}
    for kind, grades in types.items():
        votes = [v.jury_scores for v in verdicts_of(grades) if len(v.jury_scores) > 1]
        if not votes:
            continue
        spreads = [max(vote.values()) - min(vote.values()) for vote in votes]
        agreement[kind] = JuryAgreement(
            answers=len(votes),
            juror_scores={juror: mean / kind.max_points for juror, mean in _means(votes).items()},
            mean_spread=fmean(spreads),
            disputed=sum(spread >= _DISPUTED_SHARE * kind.max_points for spread in spreads),
        )
    return agreement


def _choice_of(grade: Grade) -> str:
    if not grade.reading:
        return NONE
    return SEVERAL if len(grade.reading) > 1 else grade.reading


def _means(records: Iterable[Mapping[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for record in records:
        for name, value in record.items():
            values[name].append(value)
    return {name: fmean(scores) for name, scores in values.items()}
