"""The figures that explain a score: levels, groups, chosen letters, lengths and the jury."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist, fmean

from pediabench_lm.core.records import DataVersion, Group, QuestionType, Verdict
from pediabench_lm.dataset.sources import flagged_questions, only_official
from pediabench_lm.scoring.intervals import CONFIDENCE, Stratum, resample
from pediabench_lm.scoring.rules import Grade, answer_in
from pediabench_lm.scoring.sampling import NORMAL_95
from pediabench_lm.scoring.scorecard import Confusion, GroupScore, Harmful, JuryAgreement, Tally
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


def groups_apart(
    groups: Mapping[Group, GroupScore], types: Sequence[QuestionType]
) -> dict[Group, float]:
    """Find the groups that score below or above the others by more than chance, with their gaps.

    The others' score is taken on a group's own mix of `types`, since some types are harder. Some
    group always comes last by luck, so the 5% risk of a false finding is shared among them all.
    """
    found = {}
    for group, part in groups.items():
        others = [other for name, other in groups.items() if name != group]
        gap = _gap_to_others(part, others, types)
        if gap:
            found[group] = gap
    if not found:
        return {}
    limit = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / len(found))
    return {group: gap for group, (gap, error) in found.items() if abs(gap) > limit * error}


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


def mean_length(grades: Sequence[Grade]) -> float | None:
    """Return the mean number of characters in the answers, as a judge is shown them."""
    lengths = [len(answer_in(grade.reply)) for grade in grades if grade.answered]
    return fmean(lengths) if lengths else None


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


def _gap_to_others(
    group: GroupScore, others: Sequence[GroupScore], types: Sequence[QuestionType]
) -> tuple[float, float] | None:
    """Return how far a group's score lies above the others', and that gap's standard error."""
    score, interval = group.on(types)
    gained = possible = noise = 0.0
    for kind in types:
        own = group.types.get(kind)
        rest = [other.types[kind] for other in others if kind in other.types]
        if own and rest:
            theirs = sum(part.max_points for part in rest)
            gained += own.points - own.max_points * sum(part.points for part in rest) / theirs
            possible += own.max_points
            noise += own.max_points**2 / theirs
    if score is None or interval is None or not possible:
        return None
    low, high = interval
    error = (high - score if gained < 0 else score - low) / NORMAL_95
    # The others' score has an error too, which is larger the fewer questions they have.
    return gained / possible, error * math.sqrt(1 + noise / possible)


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
