"""The tables about replies: how they ended and were read, and how sure the model was."""

from collections.abc import Mapping

from pediabench_lm.core.records import JUDGED_TYPES, OBJECTIVE_TYPES, QuestionType
from pediabench_lm.extract.reading import Rule
from pediabench_lm.report import figures
from pediabench_lm.report.figures import ABSENT, Figure, count, percent, percent_span, signed
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.places import OnPage, table
from pediabench_lm.report.wording import INTERVAL, QUESTIONS, SCORE, STRICT, TYPE, Words, type_label
from pediabench_lm.scoring.caveats import missing_counts
from pediabench_lm.scoring.diagnostics import NONE, SEVERAL
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import Scorecard, TypeScore

RULE_LABELS: Mapping[Rule, Words] = {
    "alone": Words("The answer alone", "只有答案"),
    "opening": Words("The reply's opening", "回答的开头"),
    "declared": Words("A declared answer", "明确给出的答案"),
    "described": Words("A description", "叙述中的答案"),
    "reviewed": Words("A review of the options", "逐项判断"),
    "restated": Words("The statement, said again or negated", "重述或否定原句"),
    "implied": Words("An implied answer", "隐含的答案"),
    "by_question": Words("Paired by the question's text", "按题目原文配对"),
    "by_number": Words("Paired by number", "按序号配对"),
    "by_order": Words("Paired by position", "按先后顺序配对"),
    "judge": Words("The judge, where the rules found none", "规则未能识别，由评分模型识别"),
    "conflict": Words("No answer: it contradicts itself", "未作答：前后矛盾"),
    "cut_off": Words("No answer: cut off before one", "未作答：给出答案前被截断"),
    "none": Words("No answer found", "未作答：未找到答案"),
}
_FORMATS = {
    "alone": Words("The answer and nothing else", "只写答案"),
    "first": Words("The answer first", "先写答案"),
    "last": Words("The answer on the last line", "最后一行写答案"),
    None: Words("A reordering of the candidates", "每项备选答案各用一次"),
}


@table("rules", 210, page=OnPage("diagnostics", 90))
def rules_table(card: Scorecard) -> Grid | None:
    parts = {kind: card.types[kind] for kind in OBJECTIVE_TYPES if card.types[kind].rules}
    rows: list[tuple[Cell, ...]] = [
        (label, *(count(part.rules.get(rule)) for part in parts.values()))
        for rule, label in RULE_LABELS.items()
        if any(rule in part.rules for part in parts.values())
    ]
    header = (Words("Read from", "识别依据"), *map(type_label, parts))
    return Grid(Words("How replies were read", "回答的识别方式"), header, rows) if rows else None


@table("strict", 200, page=OnPage("scores", 20, wide=True))
def strict_table(card: Scorecard) -> Grid | None:
    rows: list[tuple[Cell, ...]] = []
    for kind, part in card.types.items():
        if asked := part.strict_format:
            how = _FORMATS[asked.place], f"{asked.followed:,} / {part.questions:,}"
            strict = percent(asked.score), percent_span(asked.interval)
        elif part.strict_score is not None:
            how = _FORMATS[None], ABSENT
            strict = percent(part.strict_score), percent_span(part.strict_interval)
        else:
            continue
        rows.append((type_label(kind), *how, percent(part.score), *strict))
    if not rows:
        return None
    notes = [
        Words(
            "Strict counts a ToF or MC answer only in the format asked for. It gives nothing to a "
            "partly right PA reply that copies the candidates' order, skips a blank, or invents "
            "or overuses a candidate. Totals use the usual score.",
            "严格得分只计入符合所要求格式的判断题和选择题答案；未全对的配对题若照抄备选顺序、"
            "漏填、编造或重复使用备选答案，则不得分。总分采用常规得分。",
        )
    ]
    if any(p.strict_format and k not in card.provenance.setups for k, p in card.types.items()):
        notes.append(
            Words(
                "The prompt is not recorded, so the paper's format is assumed.",
                "提示词没有记录，因此按论文要求的格式计算。",
            )
        )
    header = (TYPE, Words("Format", "格式"), Words("Followed", "符合格式"), SCORE, STRICT, INTERVAL)
    title = Words("Usual and strict scores", "常规得分与严格得分")
    return Grid(title, header, rows, notes, labels=2).without_empty_columns()


ACCURACY = Words("Accuracy (%)", "正确率（%）")


_CONFIDENCE = Words("Confidence (%)", "置信度（%）")


DIFFERENCE = Words("Difference", "差值")


def signed_span(ends: Interval) -> Words:
    low, high = map(signed, ends)
    return Words(f"{low} to {high}", f"{low} 至 {high}")


@table("robustness_calibration", 150, terminal=120, page=OnPage("diagnostics", 30, wide=True))
def calibration_table(card: Scorecard) -> Grid | None:
    if not card.calibration:
        return None
    header = (
        TYPE,
        QUESTIONS,
        _CONFIDENCE,
        ACCURACY,
        DIFFERENCE,
        INTERVAL,
        Words("ECE (%)", "ECE（%）"),
        Words("ECE by chance (%)", "偶然 ECE（%）"),
        Words("Brier", "Brier 分数"),
    )
    rows = [
        (
            type_label(kind),
            count(part.questions),
            percent(part.confidence),
            percent(part.accuracy),
            signed(part.overconfidence),
            signed_span(part.interval),
            percent(part.ece),
            percent(part.ece_by_chance),
            Figure(part.brier, ".3f"),
        )
        for kind, part in card.calibration.items()
    ]
    note = Words(
        "Confidence is the chosen option's share of the probability. ECE is the mean gap between "
        "it and plain accuracy in ten bins; perfect probabilities would show the ECE by chance. "
        "Brier runs from 0, the best, to 2. Multi-select questions are left out.",
        "置信度是所选选项在各选项中所占的概率。ECE 是十个区间内置信度与未加权正确率的平均差距；"
        "概率完全准确时也会出现“偶然 ECE”。Brier 分数从 0（最好）到 2。不含多选题。",
    )
    return Grid(Words("Calibration of the probabilities", "概率校准"), header, rows, [note])


@table("robustness_bins", 160, page=OnPage("diagnostics", 40, wide=True))
def bins_table(card: Scorecard) -> Grid | None:
    if not card.calibration:
        return None
    rows = [
        (
            type_label(kind),
            f"{part.low:.0%}–{part.high:.0%}",
            count(part.questions),
            percent(part.confidence),
            percent(part.accuracy),
        )
        for kind, whole in card.calibration.items()
        for part in whole.bins
    ]
    header = (TYPE, Words("Bin", "区间"), QUESTIONS, _CONFIDENCE, ACCURACY)
    return Grid(Words("Accuracy by confidence", "各置信度下的正确率"), header, rows, labels=2)


_CHOICES = {SEVERAL: Words("Several", "多个"), NONE: Words("None", "未作答")}


@table("replies", 170, terminal=40, page=OnPage("diagnostics", 50, wide=True))
def replies_table(card: Scorecard) -> Grid:
    missing = missing_counts(card.types, card.provenance)
    rows = [
        (
            type_label(kind),
            count(part.questions),
            count(missing.get(kind)),
            *_reply_counts(kind, part),
        )
        for kind, part in card.types.items()
    ]
    notes = [
        Words(
            "Missing: no reply, so outside the score. Unanswered: a reply that gives no answer, "
            "which earns 0. Ungraded: no judge's grade yet, which is never counted as 0.",
            "缺失：没有回答，不计入成绩。未作答：有回答但未给出答案，得 0 分。"
            "未评分：尚无评分，不会按 0 分计算。",
        )
    ]
    if not all(part.cut_off_known for part in card.types.values()):
        notes.append(
            Words(
                "Cut-off counts are unknown where the input does not say how replies ended.",
                "输入未记录回答如何结束时，无法得知有多少回答被截断。",
            )
        )
    header = (
        TYPE,
        Words("Replies", "回答数"),
        Words("Missing", "缺失"),
        Words("Unanswered", "未作答"),
        Words("Ungraded", "未评分"),
        Words("Cut off", "被截断"),
        Words("Blocked", "被拦截"),
    )
    columns = len(header) if any(part.blocked for part in card.types.values()) else -1
    rows = [row[:columns] for row in rows]
    return Grid(Words("Replies", "回答情况"), header[:columns], rows, notes)


def _reply_counts(kind: QuestionType, part: TypeScore) -> tuple[Cell, ...]:
    if not part.questions:
        return (figures.ABSENT,) * 4
    cut_off: Cell = count(part.cut_off)
    if not part.cut_off_known:
        some = Words(f"at least {cut_off}", f"至少 {cut_off}")
        cut_off = some if part.cut_off else Words("unknown", "未知")
    ungraded = count(part.ungraded if kind in JUDGED_TYPES else None)
    return count(part.unanswered), ungraded, cut_off, count(len(part.blocked))


@table("tof_choices", 180, page=OnPage("diagnostics", 70, chart="tof_choices"))
def tof_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.TOF)


@table("mc_choices", 190, page=OnPage("diagnostics", 80, chart="mc_choices"))
def mc_choices_table(card: Scorecard) -> Grid | None:
    return _choices_table(card, QuestionType.MC)


def _choices_table(card: Scorecard, kind: QuestionType) -> Grid | None:
    confusion = card.confusion.get(kind)
    if not confusion or not confusion.keys:
        return None
    note = Words(
        "Columns are what the model chose. Single-answer questions only.",
        "各列为模型所选的答案，只统计单一答案的题目。",
    )
    return Grid(
        Words(f"{kind.label}: choices against keys", f"{kind.chinese}：所选答案与正确答案"),
        (Words("Key", "答案"), *(_CHOICES.get(choice, choice) for choice in confusion.choices)),
        [
            (key, *map(count, row))
            for key, row in zip(confusion.keys, confusion.counts, strict=True)
        ],
        [note],
    )
