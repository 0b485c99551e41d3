"""Adding up a run's grades into a Scorecard."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pediabench_lm import __version__
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    OBJECTIVE_TYPES,
    WEIGHTED_TYPES,
    Group,
    QuestionType,
    in_group_order,
)
from pediabench_lm.dataset.sources import official_hash, seen_elsewhere
from pediabench_lm.scoring import diagnostics, rules
from pediabench_lm.scoring.baselines import baselines, constant_answers, near_trivial
from pediabench_lm.scoring.caveats import as_caveat, caveats, other_warnings, withheld_caveats
from pediabench_lm.scoring.confidence import confidence_of
from pediabench_lm.scoring.gaps import Gaps
from pediabench_lm.scoring.intervals import SEED, Interval, Resampled, Stratum, resample
from pediabench_lm.scoring.paper import paper_scale
from pediabench_lm.scoring.rules import (
    Grade,
    follows_format,
    format_asked,
    total_of,
    totals_of,
)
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
    doubts: Mapping[Message, Sequence[QuestionType]] | None = None,
    brief: bool = False,
) -> Scorecard:
    """Compute every figure and warning of a report from a run's grades.

    Args:
        references: Complete runs' grades by their names, to sharpen a sample's estimates.
        excluded: The ids that the user also wants the scores without.
        reader: The judge that read the replies in which the rules found no answer.
        doubts: The types that get no score, by the reason.
        brief: Save time: leave out the trivial strategies, the estimates on the paper's scale, and
            the scores without some questions.
    """
    references = references or {}
    withheld = {kind for kinds in (doubts or {}).values() for kind in kinds}
    gaps = Gaps.of(grades, provenance.failed, weighting.levels, withheld)
    design = design_of(grades, provenance, list(references.values()))
    design = replace(design, gaps=gaps, totalled=totals_of(provenance.data))

    parts, strata = by_type(grades), design.strata(grades)
    types = {
        kind: _type_score(kind, parts.get(kind, []), strata, design, provenance, seed)
        for kind in QuestionType
    }
    by_group = split(grades, lambda grade: grade.question.group)
    always_shown = () if provenance.data.is_own else Group
    groups = {
        group: _group_score(group, by_group.get(group, []), design, seed)
        for group in in_group_order([*always_shown, *by_group, *provenance.failed.values()])
    }
    totals = design.totals(types)
    intervals = _total_intervals(totals, strata, design, seed)
    whole = [kind for kind in QuestionType if _is_whole(kind, types[kind].questions, provenance)]

    estimates = None
    is_official = not provenance.data.is_own and all(_is_official(k, provenance) for k in parts)
    if is_official and not weighting.levels and not brief:
        estimates = paper_scale(types, groups, intervals, design.scales)
    if any(notice.code == "task_chose_rows" for notice in provenance.notices):
        estimates = None  # the published counts of each level say nothing of a chosen part

    def without(ids: Container[str]) -> Without | None:
        has_any = not brief and any(grade.question.id in ids for grade in grades)
        return _without(grades, ids, design, seed) if has_any else None

    unblocked = without({key for part in types.values() for key in part.blocked})
    trivial = () if brief else baselines(grades)

    all_caveats = [
        *withheld_caveats(types, doubts or {}),
        *caveats(types, provenance, weighting, unblocked),
        *constant_answers(grades),
    ]
    read_by_judge = sum(grade.rule == "judge" for grade in grades)
    if read_by_judge:
        all_caveats.append(Message("judge_read", count=read_by_judge, judge=reader))
    warnings = [
        *all_caveats,
        *near_trivial(types, trivial),
        *weighting.warnings,
        *provenance.notices,
        *other_warnings(types, grades, provenance),
    ]
    if references and not design.predicted:
        warnings.append(Message("references_unused"))
    rows_without_id = sum(grade.question.has_own_key for grade in grades)
    if excluded is not None and rows_without_id:
        warnings.append(Message("exclude_needs_ids", count=rows_without_id))

    return Scorecard(
        **dict(totals),
        scoring_version=rules.SCORING_VERSION,
        scored_by=__version__,
        model=provenance.model.name,
        edition=provenance.data.edition,
        complete=len(whole) == len(QuestionType),
        whole_types=tuple(whole),
        weighting=weighting.source,
        caveats=tuple(map(as_caveat, all_caveats)),
        warnings=tuple(dict.fromkeys(warnings)),
        total_interval=intervals["total"],
        total_raw_interval=intervals["total_raw"],
        objective_total_interval=intervals["objective_total"],
        total_range=_total_range(types, design.totalled["total"]),
        objective_total_range=_total_range(types, design.totalled.get("objective_total", ())),
        total_paper_bounds=_total_paper_bounds(types, tuple(QuestionType), whole),
        objective_total_paper_bounds=_total_paper_bounds(types, OBJECTIVE_TYPES, whole),
        paper_scale=estimates,
        references=tuple(references) if design.predicted else (),
        types=types,
        groups=groups,
        levels=diagnostics.by_level({kind: parts[kind] for kind in scores_of(types)}),
        confusion={k: diagnostics.confusion(parts[k]) for k in WEIGHTED_TYPES if k in parts},
        without_flagged=without(diagnostics.flags_for(provenance.data)),
        without_overlap=without(seen_elsewhere(provenance.data)),
        without_excluded=None if excluded is None else _without(grades, excluded, design, seed),
        without_blocked=unblocked,
        baselines=trivial,
        graded_by=Counter(verdict.judge for verdict in diagnostics.verdicts_of(grades)),
        jury=diagnostics.jury_agreement({k: parts[k] for k in parts if k not in withheld}),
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
    # The fields that only some types have.
    has_figures = kind not in design.gaps.only_range
    own_fields: dict[str, Any] = {
        "sub_scores": diagnostics.mean_sub_scores(grades) if has_figures else {},
        "mean_length": diagnostics.mean_length(grades) if kind in JUDGED_TYPES else None,
        "harmful": diagnostics.harmful_share(grades, seed),
    }
    tally = design.tally(grades, types=[kind])
    if kind in WEIGHTED_TYPES:
        correct = sum(grade.outcome == "right" for grade in grades)
        accuracy = correct / len(grades) if grades and has_figures else None
        own_fields |= {"correct": correct, "accuracy": accuracy}
        if _is_whole(kind, len(grades), provenance) and has_figures:
            own_fields["paper_bounds"] = paper_score_bounds(kind, correct)
    if kind in OBJECTIVE_TYPES:
        own_fields["rules"] = Counter(grade.rule for grade in grades)
        if has_figures:
            own_fields |= _strict_scores(kind, grades, design, provenance, seed)
    return TypeScore(
        **dict(tally),
        **own_fields,
        failed=len(design.gaps.failed_in(kind)),
        stuck=len(design.gaps.stuck.get(kind, ())),
        interval=_interval(tally.score, [strata[kind]] if kind in strata else [], seed),
        missing=max(0, provenance.data.size(kind) - len(grades)),
        unanswered=sum(not grade.answered for grade in grades),
        blocked=tuple(grade.question.id for grade in grades if grade.reply.finish == "blocked"),
        cut_off=sum(grade.cut_off for grade in grades),
        cut_off_known=all(grade.reply.finish != "unknown" for grade in grades),
    )


def _strict_scores(
    kind: QuestionType, grades: list[Grade], design: Design, provenance: Provenance, seed: int
) -> dict[str, Any]:
    """Return the fields of a TypeScore that hold its strict score."""
    if kind is QuestionType.PA:
        if not grades:
            return {"strict_points": 0}
        points = {grade.question.id: float(grade.strict_points or 0) for grade in grades}
        strict = _resample_strict(kind, grades, points, design, seed)
        return {
            "strict_points": sum(points.values()),
            "strict_score": strict.score,
            "strict_interval": strict.interval,
        }
    place = format_asked(kind, provenance) if grades else None
    if not place:
        return {}
    points = {g.question.id: g.points or 0 for g in grades if follows_format(g, place)}
    strict = _resample_strict(kind, grades, points, design, seed)
    strict_format = StrictFormat(
        place=place,
        followed=len(points),
        points=sum(points.values()),
        score=strict.score,
        interval=strict.interval,
    )
    return {"strict_format": strict_format}


def _resample_strict(
    kind: QuestionType, grades: list[Grade], points: Mapping[str, float], design: Design, seed: int
) -> Resampled:
    # Subtract from the usual points. Both scores then have the same correction from reference
    # runs, so the strict one is never the higher.
    lost = {g.question.id: (g.points or 0) - points.get(g.question.id, 0) for g in grades}
    cases = clusters(grades, lambda grade: design.points(grade) - lost[grade.question.id])
    unknown = sum(gap.max_points for gap in design.gaps.failed_in(kind))
    return resample([Stratum(cases, unknown=unknown)], seed)


def _without(grades: Sequence[Grade], ids: Container[str], design: Design, seed: int) -> Without:
    """Compute the scores without some questions, and on those questions alone."""
    # Reference runs correct towards the whole set, so they cannot be used for a part.
    design = replace(design, predicted={}, means={})
    kept = [grade for grade in grades if grade.question.id not in ids]
    left_out = [grade for grade in grades if grade.question.id in ids]
    types = {kind: design.tally(part) for kind, part in by_type(kept).items()}
    totals, strata = design.totals(types), design.strata(kept)
    intervals = {kind.value: _interval(types[kind].score, [strata[kind]], seed) for kind in strata}
    intervals |= _total_intervals(totals, strata, design, seed)
    return Without(
        **dict(totals),
        removed=len(left_out),
        types=types,
        intervals={name: interval for name, interval in intervals.items() if interval},
        left_out={kind: design.tally(part) for kind, part in by_type(left_out).items()},
    )


def _group_score(group: Group, grades: list[Grade], design: Design, seed: int) -> GroupScore:
    strata = design.strata(grades, group)
    tally = design.tally(grades, group, QuestionType)
    objective_grades = [grade for grade in grades if grade.question.type in OBJECTIVE_TYPES]
    objective = design.tally(objective_grades, group, OBJECTIVE_TYPES)
    objective_strata = [strata[kind] for kind in OBJECTIVE_TYPES if kind in strata]
    return GroupScore(
        **dict(tally),
        interval=_interval(tally.score, list(strata.values()), seed),
        objective_score=objective.score,
        objective_interval=_interval(objective.score, objective_strata, seed),
        types={kind: design.tally(part, group) for kind, part in by_type(grades).items()},
    )


def _total_intervals(
    totals: Totals, strata: Mapping[QuestionType, Stratum], design: Design, seed: int
) -> dict[str, Interval | None]:
    """Return each total's interval, by the total's name."""
    intervals = {}
    for name, value in totals:
        has_shares = value is not None and name in design.totalled
        pooled = by_shares(strata, design.totalled[name]) if has_shares else list(strata.values())
        intervals[name] = _interval(value, pooled, seed, out_of=100)
    return intervals


def _interval(
    score: float | None, strata: Sequence[Stratum], seed: int, out_of: int = 1
) -> Interval | None:
    if score is None:
        return None
    low, high = (round(out_of * end, 6) for end in resample(strata, seed).interval)
    return min(low, score), max(high, score)


def _total_range(
    types: Mapping[QuestionType, TypeScore], kinds: Sequence[QuestionType]
) -> Interval | None:
    """Return the lowest and highest total of these types, if any of them has a range."""
    if not any(types[kind].score_range for kind in kinds):
        return None
    return _total_at_both_ends(types, {kind: types[kind].score_range for kind in kinds})


def _total_paper_bounds(
    types: Mapping[QuestionType, TypeScore],
    kinds: Sequence[QuestionType],
    whole: Sequence[QuestionType],
) -> Interval | None:
    """Return the lowest and highest total that the paper's weights could give whole types."""
    if not all(kind in whole for kind in kinds):
        return None
    return _total_at_both_ends(types, {kind: types[kind].paper_bounds for kind in kinds})


def _total_at_both_ends(
    types: Mapping[QuestionType, TypeScore], ends: Mapping[QuestionType, Interval | None]
) -> Interval | None:
    """Add up the types' lower ends, and their upper ends. A type without ends gives its score."""
    low, high = {}, {}
    for kind, pair in ends.items():
        score = types[kind].score
        if pair:
            low[kind], high[kind] = pair
        elif score is not None:
            low[kind] = high[kind] = score
        else:
            return None
    return total_of(low, list(ends)), total_of(high, list(ends))
