"""The methods paragraph of a paper. Its settings come from Conditions, so none is forgotten."""

from collections.abc import Iterable, Iterator, Sequence

from pediabench_lm.compare.comparison import Comparison, conditions_of
from pediabench_lm.compare.tables import (
    as_words,
    by_run,
    holders,
    shared_and_own,
    unlike_conditions,
)
from pediabench_lm.core.conditions import other_settings
from pediabench_lm.core.notices import Language, Notice
from pediabench_lm.core.records import QuestionType
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.headline import beside_the_score, other_warnings, scorer_name
from pediabench_lm.report.markdown import escape
from pediabench_lm.report.score_tables import references_note
from pediabench_lm.report.wording import Words, listed
from pediabench_lm.scoring.intervals import RESAMPLES
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.scored import ScoredRun

TITLE = Words("Methods", "方法")
WARNINGS = Words("Warnings", "警告")
_TESTS = Words(
    "Runs were compared two at a time, by a paired bootstrap over the questions that both have "
    "graded, at p < 0.05 with Holm's correction among the types and among the disease groups.",
    "各评测两两比较，在共有的已评分题目上做配对自助法检验，显著性水平为 0.05，"
    "并在各题型之间、各疾病组之间分别做 Holm 校正。",
)


def render_methods(comparison: Comparison) -> str:
    paragraph, warnings, parts = methods_of(comparison), warnings_of(comparison), []
    languages: tuple[Language, ...] = ("en", "zh")
    for language in languages:
        parts += [f"# {escape(TITLE, language)}", escape(paragraph, language)]
        if warnings:
            items = "\n".join(f"- {escape(warning, language)}" for warning in warnings)
            parts += [f"## {escape(WARNINGS, language)}", items]
    return "\n\n".join(parts) + "\n"


def methods_of(comparison: Comparison) -> Words:
    """What all the runs share comes first, then what is true of some, then the caveats."""
    names, cards = comparison.names, [run.card for run in comparison.runs]
    shared, clauses = shared_and_own(names, map(_clauses, names, comparison.runs))
    sentences = [
        _opening(comparison),
        *(Words(f"{c.english[0].upper()}{c.english[1:]}.", f"{c.chinese}。") for c in shared),
        *(_sentence_about(own, parts) for own, parts in clauses.items()),
        *holders(names, map(_scoring, cards)),
        *([_TESTS] if comparison.pairs else []),
        *_incomparable(comparison),
        *by_run(names, map(_caveats, cards)),
    ]
    return Words(" ".join(s.english for s in sentences), "".join(s.chinese for s in sentences))


def warnings_of(comparison: Comparison) -> list[Words]:
    return by_run(comparison.names, (other_warnings(run.card) for run in comparison.runs))


def _opening(comparison: Comparison) -> Words:
    *others, last = comparison.names
    names = Words(
        " and ".join(filter(None, [", ".join(others), last])), "、".join(comparison.names)
    )
    if all(run.card.edition == "demo" for run in comparison.runs):
        return Words(
            f"We evaluated {names.english} on the demo set of pediabench-lm.",
            f"我们在 pediabench-lm 的演示数据上评测了 {names.chinese}。",
        )
    return Words(
        f"We evaluated {names.english} on PediaBench (Zhang et al., arXiv 2412.06287), a Chinese "
        "pediatric benchmark of true-or-false (ToF), multiple-choice (MC), pairing (PA), essay "
        "(ES) and case-analysis (CA) questions.",
        f"我们在中文儿科基准 PediaBench（Zhang 等，arXiv 2412.06287）上评测了 {names.chinese}。"
        "该基准包含判断题、选择题、配对题、简答题和案例题。",
    )


def _clauses(name: str, scored: ScoredRun) -> Iterable[Notice]:
    clauses = conditions_of(scored).clauses()
    if name == scored.card.model:
        del clauses["model"]
    return [*clauses.values(), *filter(None, [other_settings(scored.card.provenance)])]


def _sentence_about(names: Sequence[str], clauses: Sequence[Words]) -> Words:
    return Words(
        f"For {', '.join(names)}: {'; '.join(clause.english for clause in clauses)}.",
        f"对于 {'、'.join(names)}：{'；'.join(clause.chinese for clause in clauses)}。",
    )


def _scoring(card: Scorecard) -> Iterator[Words]:
    scorer = scorer_name(card)
    yield Words(
        f"Replies were scored by the rules of {scorer.english}: a type's score is its points over "
        "its possible points, and a reply that gives no answer earns 0.",
        f"回答按计分规则{scorer.chinese}计分："
        "题型得分率为得分占满分的比例，未给出答案的回答得 0 分。",
    )
    if card.types[QuestionType.PA].questions:
        yield Words(
            "A pairing set earns 3 points if all its pairs are right, 1 if some are, and else 0.",
            "配对题全部正确得 3 分，部分正确得 1 分，否则得 0 分。",
        )
    if card.objective_total is not None:
        english = " + ".join(f"{kind.share}% {kind.label}" for kind in QuestionType)
        chinese = " + ".join(f"{kind.chinese} {kind.share}%" for kind in QuestionType)
        yield Words(
            f"The total is {english}. The objective total is not the paper's figure: it keeps "
            "those proportions for ToF, MC and PA alone.",
            f"总分为{chinese}。客观题总分不是论文的指标：它只含判断题、选择题和配对题，比例不变。",
        )
    yield Words(
        f"Intervals are 95% Bayesian bootstrap intervals ({RESAMPLES:,} resamples, seed "
        f"{card.bootstrap_seed}).",
        f"区间为 95% 贝叶斯自助法区间（重抽样 {RESAMPLES:,} 次，随机种子 {card.bootstrap_seed}）。",
    )


def _incomparable(comparison: Comparison) -> Iterator[Words]:
    if len(sets := comparison.comparable_sets()) > 1:
        names = [listed(as_words(comparison.names[p]) for p in places) for places in sets]
        what = unlike_conditions(comparison)
        yield Words(
            "These sets of runs are not comparable with each other: "
            f"{'; '.join(n.english for n in names)}. "
            f"They differ, or may differ, in: {what.english}.",
            f"以下各对比集之间不可比：{'；'.join(n.chinese for n in names)}。"
            f"它们在以下方面不同或可能不同：{what.chinese}。",
        )


def _caveats(card: Scorecard) -> Iterator[Cell]:
    yield from (*beside_the_score(card), *card.provenance.judge_warnings)
    if card.references:
        yield references_note(card)
