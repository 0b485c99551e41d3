"""Grades to a Scorecard."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pediabench_lm import __version__
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import OBJECTIVE_TYPES, WEIGHTED_TYPES, Group, QuestionType
from pediabench_lm.dataset.sources import official_hash, seen_elsewhere
from pediabench_lm.scoring import diagnostics, rules
from pediabench_lm.scoring.baselines import baselines, constant_answers, near_trivial
from pediabench_lm.scoring.caveats import as_caveat, caveats, other_warnings
from pediabench_lm.scoring.confidence import confidence_of
from pediabench_lm.scoring.gaps import Gaps
from pediabench_lm.scoring.intervals import SEED, Interval, Stratum, resample
from pediabench_lm.scoring.paper import paper_scale
from pediabench_lm.scoring.rules import TOTALS, Grade, follows_format, format_asked, total_of
from pediabench_lm.scoring.scorecard import (
    GroupScore,
    Scorecard,
    StrictFormat,
    Totals,
    TypeScore,
    Without,
)
from pediabench_lm.scoring.tallies import (
    Design,
    by_shares,
    by_type,
    clusters,
    design_of,
    scores_of,
    split,
)
from pediabench_lm.scoring.usage import usage_of
from pediabench_lm.scoring.weights import Weighting, paper_score_bounds


def build_scorecard(
    grades: Sequence[Grade],
    provenance: Provenance,
    weighting: Weighting,
    seed: int = SEED,
    references: Mapping[str, Sequence[Grade]] | None = None,
    *,
    excluded: frozenset[str] | None = None,
    reader: str | None = None,
) -> Scorecard:
    """`references` holds complete runs' grades by their names, to sharpen a sample's estimates.

    `excluded` are the ids that the user also wants the scores without, and `reader` is the judge
    that read replies.
    """
    references = references or {}
    gaps = Gaps.of(grades, provenance.failed, weighting.levels)
    design = replace(design_of(grades, provenance, list(references.values())), gaps=gaps)
    parts, strata = by_type(grades), design.strata(grades)
    types = {
        kind: _type_score(kind, parts.get(kind, []), strata, design, provenance, seed)
        for kind in QuestionType
    }
    by_group = split(grades, lambda grade: grade.question.group)
    groups = {group: _group_score(group, by_group.get(group, []), design, seed) for group in Group}
    totals = design.totals(types)
    total_intervals = _total_intervals(totals, strata, seed)
    whole = {kind for kind, part in types.items() if _is_whole(kind, part.questions, provenance)}

    scores = {kind: (score, score) for kind, score in scores_of(types).items()}
    ranges = {kind: part.score_range for kind, part in types.items() if part.score_range}
    bounds = {kind: part.paper_bounds for kind, part in types.items() if part.paper_bounds}
    paper_ends = {kind: ends for kind, ends in (scores | bounds).items() if kind in whole}
    can_estimate = not weighting.levels and all(_is_official(k, provenance) for k in parts)
    estimates = paper_scale(types, groups, total_intervals, design.scales) if can_estimate else None

    def without(ids: Container[str]) -> Without | None:
        has_any = any(grade.question.id in ids for grade in grades)
        return _without(grades, ids, design, seed) if has_any else None

    unblocked = without({key for part in types.values() for key in part.blocked})
    limits = [*caveats(types, provenance, weighting, unblocked), *constant_answers(grades)]
    if read := sum(grade.rule == "judge" for grade in grades):
        limits.append(Message("judge_read", count=read, judge=reader))
    trivial = baselines(grades)
    warnings = [
        *limits,
        *near_trivial(types, trivial),
        *weighting.warnings,
        *provenance.notices,
    ]
    warnings += other_warnings(types, grades, provenance)
    if estimates and estimates.near_chance:
        warnings.append(
            Message("estimate_near_chance", types=list(map(str, estimates.near_chance)))
        )
    if references and not design.predicted:
        warnings.append(Message("references_unused"))
    if excluded is not None and (unnamed := sum(g.question.has_own_key for g in grades)):
        warnings.append(Message("exclude_needs_ids", count=unnamed))

    return Scorecard(
        **dict(totals),
        **total_intervals,
        scoring_version=rules.SCORING_VERSION,
        scored_by=__version__,
        model=provenance.model.name,
        edition=provenance.data.edition,
        complete=len(whole) == len(QuestionType),
        whole_types=tuple(kind for kind in QuestionType if kind in whole),
        weighting=weighting.source,
        caveats=tuple(map(as_caveat, limits)),
        warnings=tuple(dict.fromkeys(warnings)),
        total_range=_at_both_ends(scores | ranges, tuple(QuestionType)) if ranges else None,
        objective_total_range=_at_both_ends(scores | ranges, OBJECTIVE_TYPES)
        if ranges.keys() & OBJECTIVE_TYPES
        else None,
        total_paper_bounds=_at_both_ends(paper_ends, tuple(QuestionType)),
        objective_total_paper_bounds=_at_both_ends(paper_ends, OBJECTIVE_TYPES),
        paper_scale=estimates,
        references=tuple(references) if design.predicted else (),
        types=types,
        groups=groups,
        levels={
            k: found
            for k, part in parts.items()
            if k in scores and (found := diagnostics.by_level(part))
        },
        confusion={k: diagnostics.confusion(parts[k]) for k in WEIGHTED_TYPES if k in parts},
        without_flagged=without(diagnostics.flags_for(provenance.data)),
        without_overlap=without(seen_elsewhere(provenance.data)),
        without_excluded=None if excluded is None else _without(grades, excluded, design, seed),
        without_blocked=unblocked,
        baselines=trivial,
        graded_by=Counter(verdict.judge for verdict in diagnostics.verdicts_of(grades)),
        jury={
            k: jury for k, part in parts.items() if (jury := diagnostics.jury_agreement(part, k))
        },
        calibration=confidence_of(grades, seed),
        usage=usage_of(((grade.question, grade.reply) for grade in grades), provenance),
        bootstrap_seed=seed,
        provenance=provenance,
    )


def _is_official(kind: QuestionType, provenance: Provenance) -> bool:
    same_workbook = provenance.data.hashes.get(kind) == official_hash(kind)
    return same_workbook and kind not in provenance.unconfirmed_types


def _is_whole(kind: QuestionType, questions: int, provenance: Provenance) -> bool:
    """Whether every official question of a type is there, and nothing else."""
    return _is_official(kind, provenance) and questions == kind.official_count


def _type_score(
    kind: QuestionType,
    grades: list[Grade],
    strata: Mapping[QuestionType, Stratum],
    design: Design,
    provenance: Provenance,
    seed: int,
) -> TypeScore:
    particular: dict[str, Any] = {
        "sub_scores": diagnostics.mean_sub_scores(grades),
        "harmful": diagnostics.harmful_share(grades, seed),
    }
    summed = design.tally(grades, types=[kind])
    has_figures = kind not in design.gaps.only_range
    if kind in WEIGHTED_TYPES:
        correct = sum(grade.outcome == "right" for grade in grades)
        accuracy = correct / len(grades) if grades and has_figures else None
        particular |= {"correct": correct, "accuracy": accuracy}
        if _is_whole(kind, len(grades), provenance) and has_figures:
            particular["paper_bounds"] = paper_score_bounds(kind, correct)
    if kind in OBJECTIVE_TYPES:
        particular["rules"] = Counter(grade.rule for grade in grades)
        if has_figures:
            particular |= _strict_scores(kind, grades, design, provenance, seed)
    return TypeScore(
        **dict(summed),
        **particular,
        failed=len(design.gaps.failed_in(kind)),
        stuck=len(design.gaps.stuck.get(kind, ())),
        interval=_interval(summed.score, [strata[kind]] if kind in strata else [], seed),
        missing=max(0, provenance.data.size(kind) - len(grades)),
        unanswered=sum(not grade.answered for grade in grades),
        blocked=tuple(grade.question.id for grade in grades if grade.reply.finish == "blocked"),
        cut_off=sum(grade.cut_off for grade in grades),
        cut_off_known=all(grade.reply.finish != "unknown" for grade in grades),
    )


def _strict_scores(
    kind: QuestionType, grades: list[Grade], design: Design, provenance: Provenance, seed: int
) -> dict[str, Any]:
    unknown = sum(gap.max_points for gap in design.gaps.failed_in(kind))

    def scored(points: Mapping[str, float]) -> dict[str, Any]:
        # With the usual score's correction for reference runs, so that it is never the higher.
        lost = {g.question.id: (g.points or 0) - points.get(g.question.id, 0) for g in grades}
        cases = clusters(grades, lambda grade: design.points(grade) - lost[grade.question.id])
        strict = resample([Stratum(cases, unknown=unknown)], seed)
        return {"points": sum(points.values()), "score": strict.score, "interval": strict.interval}

    if kind is QuestionType.PA:
        points = {grade.question.id: float(grade.strict_points or 0) for grade in grades}
        figures = scored(points) if grades else {"points": 0}
        return {f"strict_{name}": value for name, value in figures.items()}
    if not grades or not (place := format_asked(kind, provenance.setups.get(kind))):
        return {}
    points = {g.question.id: g.points or 0 for g in grades if follows_format(g, place)}
    return {"strict_format": StrictFormat(place=place, followed=len(points), **scored(points))}


def _without(grades: Sequence[Grade], ids: Container[str], design: Design, seed: int) -> Without:
    # Reference runs correct towards the whole set, and not a part.
    design = Design(design.scales, gaps=design.gaps)
    parts = split(grades, lambda grade: grade.question.id in ids)
    kept, left_out = (
        {kind: design.tally(part) for kind, part in by_type(parts.get(is_out, ())).items()}
        for is_out in (False, True)
    )
    totals, strata = design.totals(kept), design.strata(parts.get(False, ()))
    ends = {kind.value: _interval(kept[kind].score, [strata[kind]], seed) for kind in strata}
    ends |= {
        k.removesuffix("_interval"): v for k, v in _total_intervals(totals, strata, seed).items()
    }
    return Without(
        **dict(totals),
        removed=len(parts.get(True, ())),
        types=kept,
        intervals={name: pair for name, pair in ends.items() if pair},
        left_out=left_out,
    )


def _group_score(group: Group, grades: list[Grade], design: Design, seed: int) -> GroupScore:
    strata = design.strata(grades, group)
    summed = design.tally(grades, group, QuestionType)
    objective_grades = [grade for grade in grades if grade.question.type in OBJECTIVE_TYPES]
    objective = design.tally(objective_grades, group, OBJECTIVE_TYPES)
    objective_strata = [strata[kind] for kind in OBJECTIVE_TYPES if kind in strata]
    return GroupScore(
        **dict(summed),
        interval=_interval(summed.score, list(strata.values()), seed),
        objective_score=objective.score,
        objective_interval=_interval(objective.score, objective_strata, seed),
        types={kind: design.tally(part, group) for kind, part in by_type(grades).items()},
    )


def _total_intervals(
    totals: Totals, strata: Mapping[QuestionType, Stratum], seed: int
) -> dict[str, Any]:
    intervals = {}
    for name, value in totals:
        is_shared = value is not None and name in TOTALS
        pooled = by_shares(strata, TOTALS[name]) if is_shared else list(strata.values())
        intervals[f"{name}_interval"] = _interval(value, pooled, seed, out_of=100)
    return intervals


def _interval(
    score: float | None, strata: Sequence[Stratum], seed: int, out_of: int = 1
) -> Interval | None:
    if score is None:
        return None
    low, high = (round(out_of * end, 6) for end in resample(strata, seed).interval)
    return min(low, score), max(high, score)


def _at_both_ends(
    ends: Mapping[QuestionType, Interval], types: Sequence[QuestionType]
) -> Interval | None:
    if not ends.keys() >= set(types):
        return None
    low, high = (
        total_of({kind: pair[end] for kind, pair in ends.items()}, types) for end in (0, 1)
    )
    return low, high
