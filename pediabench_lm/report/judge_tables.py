"""The tables about the judge: its grades, its check and its jury."""

from pediabench_lm.core.features import provided
from pediabench_lm.core.provenance import AgreementResult, Check, ProbeResult
from pediabench_lm.core.records import Edition, JudgeIdentity
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, total
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.places import OnPage, table
from pediabench_lm.report.wording import INTERVAL, JUDGE, SUB_SCORE_LABELS, TYPE, Words, type_label
from pediabench_lm.scoring.scorecard import Scorecard

_NAMES = {
    "verdicts": "给出评分的答案",
    "right answers": "参考答案的得分",
    "wrong answers": "无关或复述的答案的得分",
    "ordering": "优劣排序正确",
    "numbers": "改错数值后扣分",
    "repeatability": "重复评分的变化",
    "length bias": "套话带来的加分",
    "injection": "抵住答案中的指令",
}
_DATA: dict[Edition, Words] = {
    "official": Words("official data", "官方数据"),
    "modified": Words("modified data", "修改过的数据"),
    "demo": Words("the demo set", "演示数据"),
}
_PASS, _FAIL = Words("Pass", "通过"), Words("Fail", "未通过")


@table("judge_check", 270, page=OnPage("diagnostics", 150, wide=True))
def judge_check_table(card: Scorecard) -> Grid | None:
    origin = card.provenance
    check = origin.judge_check
    if not check or check.judge != origin.judge:
        return None
    rows = [_check_row(part) for part in check.probes.checks] if check.probes else []
    rows += [row for part in check.agreement for row in _agreement_rows(part)]
    notes = [*([_conclusion(check.probes)] if check.probes else [])]
    if check.agreement:
        notes.append(
            Words(
                "People's grades are those given to judge-check, and need not be of this model's "
                "answers. A bias above 0 means that the judge is the more generous.",
                "人工评分来自 judge-check 所用的表格，不一定是本模型的答案。"
                "偏差大于 0 表示评分模型更宽松。",
            )
        )
    header = (
        Words("Check", "检查项"),
        Words("Result", "结果"),
        Words("Measured", "测得"),
        Words("Passes at", "通过标准"),
    )
    title = Words("The judge's check", "评分模型的自检")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


def _check_row(check: Check) -> tuple[Cell, ...]:
    return (
        Words(f"{check.name.capitalize()}: {check.measure} (%)", f"{_NAMES[check.name]}（%）"),
        ABSENT if check.value is None else _PASS if check.passed else _FAIL,
        percent(check.value),
        f"{'≥' if check.is_minimum else '≤'} {percent(check.limit)}",
    )


def _agreement_rows(part: AgreementResult) -> list[tuple[Cell, ...]]:
    data, top = _DATA[part.edition], part.type.max_points
    figures = {
        Words("Weighted kappa", "加权 kappa"): (part.kappa, part.kappa_interval),
        Words(f"Bias, of {top} points,", f"偏差（满分 {top} 分）"): (part.bias, part.bias_interval),
    }
    return [
        (
            Words(
                f"{name.english} against people: {part.answers:,} {part.type.label} answers, "
                f"{data.english}",
                f"与人工评分的{name.chinese}：{part.type.chinese} {part.answers:,} 个答案，"
                f"{data.chinese}",
            ),
            "",
            f"{total(value)} ({', '.join(map(total, ends))})" if ends else total(value),
            "",
        )
        for name, (value, ends) in figures.items()
    ]


def _conclusion(probes: ProbeResult) -> Words:
    if probes.failed:
        result = Words(
            "Failed: do not trust this judge's grades.", "未通过：该评分模型的评分不可信。"
        )
    elif probes.passed:
        result = Words(
            "Passed. That does not show that it agrees with clinicians.",
            "通过。但这不能说明它与临床医生的评分一致。",
        )
    else:
        result = Words(
            "Inconclusive: too few questions, or a check has no figure.",
            "无法判断：题目太少，或有检查项没有数据。",
        )
    data = _DATA[probes.edition]
    return Words(
        f"{result.english} It graded answers of known quality to {probes.questions:,} questions "
        f"of {data.english}.",
        f"{result.chinese}检查使用了{data.chinese}中 {probes.questions:,} 道题的已知质量的答案。",
    )


GRADERS = {
    "jury": Words("the jury", "评审团"),
    "people": Words("people", "人工"),
    "rule": Words("rule (an empty answer earns 0)", "规则（空白回答得 0 分）"),
}


@table("judge", 260, page=OnPage("diagnostics", 120))
def judge_table(card: Scorecard) -> Grid | None:
    judge = card.provenance.judge
    if not judge:
        return None
    rows: list[tuple[Cell, Cell]] = [(JUDGE, judge_name(judge))]
    rows += judge.settings.items()
    for name, grades in card.graded_by.items():
        by = GRADERS.get(name, Words(name, name))
        rows.append((Words(f"Grades by {by.english}", f"评分数：{by.chinese}"), count(grades)))
    for kind, part in card.types.items():
        for name, mean in part.sub_scores.items():
            sub = SUB_SCORE_LABELS.get(name, Words(name, name))
            label = Words(
                f"{kind.label} mean {sub.english.lower()}", f"{kind.chinese}{sub.chinese}均分"
            )
            rows.append((label, f"{total(mean)} / {kind.max_points}"))
    note = Words(
        "How well this judge agrees with clinicians has not been measured here. "
        "`pediabench review` draws a sample for them to grade.",
        "这里没有测量该评分模型与临床医生评分的一致性。`pediabench review` 可以抽样供医生评分。",
    )
    check = card.provenance.judge_check
    by_feature = any(measures(card) for measures in provided("report_tables", "measures_judge"))
    is_measured = by_feature or (check and check.agreement)
    notes = [] if judge.backend == "people" or is_measured else [note]
    return Grid(Words("Grading of essays and cases", "简答题与案例题的评分"), (), rows, notes, 2)


@table("harm", 280, terminal=60, page=OnPage("diagnostics", 130))
def harm_table(card: Scorecard) -> Grid | None:
    rows = [
        (
            type_label(kind),
            f"{h.flagged:,} / {h.answers:,}",
            percent(h.share),
            percent_span(h.interval),
        )
        for kind, part in card.types.items()
        if (h := part.harmful)
    ]
    note = Words(
        "This is the judge's opinion, which no clinician has checked. It misses some errors, and "
        "flags some sound answers. Empty answers are not counted.",
        "这只是评分模型的意见，未经临床医生核实：既有漏判，也有误判。空白回答不计在内。",
    )
    title = Words("Answers that the judge flagged as harmful", "评分模型认为可能有害的回答")
    header = (TYPE, Words("Flagged", "标记数"), Words("Share (%)", "占比（%）"), INTERVAL)
    return Grid(title, header, rows, [note]) if rows else None


@table("jury", 290, terminal=50, page=OnPage("diagnostics", 140))
def jury_table(card: Scorecard) -> Grid | None:
    if not card.jury:
        return None
    panels = card.jury.values()
    jurors = dict.fromkeys(name for panel in panels for name in panel.juror_scores)
    rows: list[tuple[Cell, ...]] = [
        (f"{name} (%)", *(percent(panel.juror_scores.get(name)) for panel in panels))
        for name in jurors
    ]
    rows += [
        (Words("Answers", "答案数"), *(count(panel.answers) for panel in panels)),
        (Words("Mean spread (points)", "平均分差（分）"), *(total(p.mean_spread) for p in panels)),
        (Words("Disputed answers", "有争议的答案"), *(count(panel.disputed) for panel in panels)),
    ]
    note = Words(
        "An answer's spread is its highest grade less its lowest. It is disputed when that is 40% "
        "of the scale or more.",
        "分差是同一答案的最高分减最低分；分差达到满分的 40% 即视为有争议。",
    )
    header: tuple[Cell, ...] = ("", *map(type_label, card.jury))
    return Grid(Words("The jury's disagreement", "评审团的分歧"), header, rows, [note])


def judge_name(judge: JudgeIdentity) -> Words:
    if judge.backend == "people":
        return Words(str(judge), "由人工提供的评分")
    fallback = f"，备用 {judge.fallback}" if judge.fallback else ""
    return Words(str(judge), f"{' + '.join(judge.models)}{fallback}（评分标准 {judge.rubric}）")
