"""How the objective replies were read: by which rule, and how many in the format asked for."""

from collections.abc import Mapping

from pediabench_lm.core.records import OBJECTIVE_TYPES
from pediabench_lm.extract.reading import Rule
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.wording import INTERVAL, SCORE, STRICT, TYPE, Words, type_label
from pediabench_lm.scoring.scorecard import Scorecard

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


def rules_table(card: Scorecard) -> Grid | None:
    parts = {kind: card.types[kind] for kind in OBJECTIVE_TYPES if card.types[kind].rules}
    rows: list[tuple[Cell, ...]] = [
        (label, *(count(part.rules.get(rule)) for part in parts.values()))
        for rule, label in RULE_LABELS.items()
        if any(rule in part.rules for part in parts.values())
    ]
    header = (Words("Read from", "识别依据"), *map(type_label, parts))
    return Grid(Words("How replies were read", "回答的识别方式"), header, rows) if rows else None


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
