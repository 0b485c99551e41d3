"""The table that says what was tested, on which data, and how it was asked."""

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.phrases import in_chinese
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import confirmed_types, model_name, scorer_name
from pediabench_lm.report.places import table
from pediabench_lm.report.wording import (
    SCORING,
    WEIGHTS,
    Words,
    type_label,
    type_labels,
)
from pediabench_lm.scoring.scorecard import Scorecard
from pediabench_lm.scoring.weights import UNWEIGHTED

_EDITIONS = {
    "official": Words("The official workbooks", "官方工作簿"),
    "modified": Words("Modified workbooks", "经过修改的工作簿"),
    "demo": Words("The demo set", "演示数据"),
}
_NOT_RECORDED = Words("How the model was asked is not recorded", "提问方式没有记录")


def weights_name(card: Scorecard) -> Words:
    if card.weighting == UNWEIGHTED.source:
        return Words("None: unweighted, so every question counts the same", "未加权，每题权重相同")
    return Words(
        "Weighted by difficulty: a ToF or MC question is worth 0.5 to 2 points, and harder ones "
        f"are worth more. From {card.weighting}",
        "按难度加权：判断题和选择题每题 0.5 至 2 分，越难分值越高。"
        f"依据{in_chinese(card.weighting)}",
    )


def _data_name(card: Scorecard) -> Words:
    edition = _EDITIONS[card.edition]
    if not card.provenance.unconfirmed_types:
        return edition
    own = Words(
        "A sheet's own rows, not matched to PediaBench", "表格自带的题目，未能与 PediaBench 对应"
    )
    if not confirmed_types(card):
        return own
    known, unknown = (
        type_labels(confirmed_types(card)),
        type_labels(card.provenance.unconfirmed_types),
    )
    return Words(
        f"{known.english}: {edition.english}. {unknown.english}: {own.english}.",
        f"{known.chinese}：{edition.chinese}。{unknown.chinese}：{own.chinese}。",
    )


@table("setup", 320, caveats="none")
def setup_table(card: Scorecard) -> Grid:
    origin = card.provenance
    rows: list[tuple[Cell, Cell | None]] = [
        (Words("Model", "模型"), model_name(card)),
        (Words("Revision", "模型版本"), origin.model.revision),
        (Words("Backend", "后端"), origin.model.backend),
        (Words("Data", "数据"), _data_name(card)),
        (WEIGHTS, weights_name(card)),
    ]
    conditions = Conditions.of(origin, origin.setups)
    rows += [(type_label(kind), conditions.describe(kind)) for kind in origin.setups]
    if unknown := [
        k for k, part in card.types.items() if part.questions and k not in origin.setups
    ]:
        rows.append((type_labels(unknown), _NOT_RECORDED))
    rows += [
        (SCORING, scorer_name(card)),
        (Words("Software", "软件"), ", ".join(map(" ".join, origin.versions.items()))),
        (Words("Bootstrap seed", "自助法随机种子"), str(card.bootstrap_seed)),
    ]
    known = [(name, value) for name, value in rows if value]
    return Grid(Words("Setup", "评测设置"), (), known, labels=2)
