"""The reports' vocabulary, in English and Chinese."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.scoring.rules import Outcome
from pediabench_lm.scoring.scorecard import CaveatKind
from pediabench_lm.scoring.weights import Level


class Bilingual(Protocol):
    """Words, and also question types, groups, caveats and baselines."""

    @property
    def english(self) -> str: ...

    @property
    def chinese(self) -> str: ...


@dataclass(frozen=True)
class Words:
    english: str
    chinese: str


def listed(items: Iterable[Bilingual]) -> Words:
    parts = list(items)
    return Words(", ".join(p.english for p in parts), "、".join(p.chinese for p in parts))


def type_label(kind: QuestionType) -> Words:
    return Words(kind.label, kind.chinese)


def type_name(kind: QuestionType) -> Words:
    return Words(f"{kind.english} ({kind.label})", kind.chinese)


def group_label(group: Group) -> Words:
    return Words(f"{group} {group.english}", f"{group} {group.chinese}")


def type_labels(kinds: Iterable[QuestionType]) -> Words:
    """Such as "ToF, MC and PA"."""
    names = listed(map(type_label, kinds))
    return Words(
        " and ".join(names.english.rsplit(", ", 1)), "和".join(names.chinese.rsplit("、", 1))
    )


CAVEAT_LABELS: Mapping[CaveatKind, Words] = {
    "demo": Words("demo set", "演示数据"),
    "modified": Words("modified data", "非官方数据"),
    "partial": Words("partial", "不完整"),
    "estimated": Words("estimated", "估计值"),
    "unconfirmed": Words("unconfirmed", "未经核实"),
    "failed": Words("failed calls", "有调用失败"),
    "stuck": Words("stuck in thinking", "思考未结束"),
    "blocked": Words("blocked questions", "有题目被拦截"),
    "ungraded": Words("ungraded", "未评分"),
    "unweighted": Words("unweighted", "未加权"),
    "constant_answer": Words("constant answers", "答案单一"),
    "judge_read": Words("judge-read", "含模型识别"),
}

OUTCOME_LABELS: Mapping[Outcome, Words] = {
    "right": Words("Full marks", "满分"),
    "partial": Words("Some marks", "部分得分"),
    "wrong": Words("Wrong", "错误"),
    "unanswered": Words("Unanswered", "未作答"),
    "ungraded": Words("Ungraded", "未评分"),
}

LEVEL_LABELS: Mapping[Level, Words] = {
    Level.SIMPLE: Words("Simple", "简单"),
    Level.NORMAL: Words("Normal", "一般"),
    Level.DIFFICULT: Words("Difficult", "困难"),
    Level.EXTREME: Words("Extreme", "极难"),
}

SUB_SCORE_LABELS: Mapping[str, Words] = {
    "completeness": Words("Completeness", "完整性"),
    "fluency": Words("Fluency", "流畅性"),
    "accuracy": Words("Accuracy", "准确性"),
}

TOTAL = Words("Total", "总分")
OBJECTIVE_TOTAL = Words("Objective total", "客观题总分")
RAW_TOTAL = Words("Raw total", "原始总分")
TYPE = Words("Type", "题型")
GROUP = Words("Disease group", "疾病组")
QUESTIONS = Words("Questions", "题数")
SCORE = Words("Score (%)", "得分率（%）")
STRICT = Words("Strict (%)", "严格得分率（%）")
INTERVAL = Words("95% interval", "95% 区间")
PAPER_BOUNDS = Words("Paper-weight bounds", "论文权重下的范围")
POSSIBLE_RANGE = Words("Possible range", "可能的范围")
ONLY_RANGE = Words("only a range", "只有范围")
RANGE_NOTE = Words(
    "Possible range: the result if every question without a reply or a grade earned nothing, and "
    "if each earned full marks.",
    "可能的范围：没有回答或未评分的题目全部得零分与全部得满分时的结果。",
)
BOUNDS_NOTE = Words(
    "Paper-weight bounds: the lowest and highest result that the paper's unpublished difficulty "
    "weights could give these replies.",
    "论文权重下的范围：论文未公开每题的难度权重，这是这些回答在该权重下可能得到的最低和最高结果。",
)
PAPER_SOURCE = Words(
    "From Zhang et al. (arXiv 2412.06287), and not rerun here. Type scores and objective totals "
    "are worked out from their points.",
    "引自 Zhang 等人的论文（arXiv 2412.06287），未在此复现。各题型得分率和客观题总分由其得分算出。",
)
POINTS = Words("Points", "得分")
JUDGE = Words("Judge", "评分者")
WEIGHTS = Words("Weights", "权重")
ASKED = Words("Asked with", "提问设置")
SCORING = Words("Scoring", "计分规则")
MISSING = Words("missing", "缺失")
UNANSWERED = Words("unanswered", "未作答")
UNGRADED = CAVEAT_LABELS["ungraded"]

LEVELS_TITLE = Words("Difficulty levels", "各难度成绩")

TEXT_LEFT_OUT = Words(
    "Questions, references and judges' reasons are left out. Where a reply quotes them, it is "
    "masked with ▇. A reply may still say the same in other words.",
    "已略去题目、参考答案和评分理由。回答中引用它们的文字以 ▇ 遮蔽，但改写的内容无法遮蔽。",
)
NOT_CLINICAL = Words(
    "A benchmark score is no evidence that a model is safe for clinical use.",
    "基准测试的成绩不能证明模型可以安全地用于临床。",
)
