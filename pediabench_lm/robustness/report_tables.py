"""The tables of `pediabench robustness`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pediabench_lm.core.notices import Notice
from pediabench_lm.report.figures import ABSENT, count, percent, percent_span, signed
from pediabench_lm.report.grid import Cell, Grid
from pediabench_lm.report.headline import model_name
from pediabench_lm.report.places import OnPage, table
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.reply_tables import DIFFERENCE, bins_table, calibration_table, signed_span
from pediabench_lm.report.wording import INTERVAL, QUESTIONS, Words
from pediabench_lm.robustness.records import Gap, Paired, Robustness, Share
from pediabench_lm.scoring.scorecard import Scorecard

_PAIRED_NOTE = Words(
    "Each row sets the same questions against their usual form, by plain accuracy. A difference "
    "whose interval holds 0 is not significant. A reply in which the rules find no answer counts "
    "as wrong. Length is the median reply's, in characters.",
    "每行都与同一批题目的通常问法相比，按未加权的正确率计算。区间包含 0 的差值不显著。"
    "规则未能识别出答案的回答按答错计。长度是回答字符数的中位数。",
)
_TERMS = Words(
    "Trivial is the best of guessing, always C and the longest option. The old key is the letter "
    "that the answer had before it moved, and chance allows for the letters that the model likes.",
    "简单策略取随机猜测、全选 C 和选最长选项中最好的一种。原答案的字母指换位之前正确答案的字母；"
    "偶然水平已考虑模型对字母的偏好。",
)
_LIMITS = Words(
    "These checks cannot prove that a model was trained on the questions, or that it was not. A "
    "model that memorised the answers' text passes them as one that knows the answers.",
    "这些检验不能证明模型用这些题目训练过，也不能证明没有。"
    "背下答案文字的模型与真正掌握知识的模型，在这里的表现相同。",
)


def robustness_of(card: Scorecard) -> Robustness | None:
    found = getattr(card, "robustness", None)
    return Robustness.model_validate(found) if found else None


def extra_files(card: Scorecard) -> dict[str, Robustness | None]:
    return {"robustness.json": robustness_of(card)}


@table("robustness", 130, terminal=110, page=OnPage("diagnostics", 10, wide=True))
def differences_table(card: Scorecard) -> Grid | None:
    found = robustness_of(card)
    grid = _differences(found) if found else None
    return grid if grid and grid.rows else None


@table("robustness_signs", 140, page=OnPage("diagnostics", 20, wide=True))
def signs_table(card: Scorecard) -> Grid | None:
    found = robustness_of(card)
    grid = _signs(found) if found else None
    return grid if grid and grid.rows else None


def render_robustness(card: Scorecard) -> str:
    """The checks alone, as plain text. It ends on what they found."""
    found = robustness_of(card)
    if not found:
        return ""
    findings = _findings(found)
    tables = (differences_table, signs_table, calibration_table, bins_table)
    grids = [
        replace(grid, notes=[note for note in grid.notes if note not in findings])
        for grid in filter(None, (build(card) for build in tables))
    ]
    lines = [paragraph(model_name(card), "Model: "), *map(paragraph, findings)]
    lines += [paragraph(notice, "  ! ") for notice in found.notices if notice not in findings]
    return blocks([*map(text_table, grids), "\n".join(lines)])


def _findings(found: Robustness) -> list[Notice]:
    return [Notice(f"finding_{name}") for name in found.findings] or [Notice("no_finding")]


def _differences(found: Robustness) -> Grid:
    times = len(found.repeats.accuracies) if found.repeats else 0
    checks: list[tuple[Cell, Paired | None]] = [
        (Words("Options rotated", "选项轮换"), found.shuffled),
        (Words("Options without the stem", "只给选项，不给题干"), found.no_stem),
        *((Words(f"Prompt: {n}", f"提示词：{n}"), part) for n, part in found.prompts.items()),
        (Words(f"Repeats ({times})", f"重复提问（{times} 次）"), found.repeats),
    ]
    header = (
        Words("Asked with", "问法"),
        QUESTIONS,
        Words("Usual (%)", "通常（%）"),
        Words("Here (%)", "此问法（%）"),
        DIFFERENCE,
        INTERVAL,
        Words("Length", "长度"),
    )
    rows = [
        (
            name,
            count(part.questions),
            percent(part.original),
            percent(part.accuracy),
            *_gap(part),
            count(round(part.median_length)),
        )
        for name, part in checks
        if part
    ]
    notes: list[Cell] = [_PAIRED_NOTE]
    notes += [_lost(name, p) for name, p in checks if p and (p.unanswered or p.cut_off)]
    calls = count(found.usage.calls)
    notes.append(
        Words(
            f"These checks added {calls} replies, which count in no other score and in no usage.",
            f"这些检验另有 {calls} 个回答，不计入其他任何成绩和用量。",
        )
    )
    return Grid(_title(Words("Robustness", "稳健性"), found), header, rows, notes)


def _lost(name: Cell, part: Paired) -> Words:
    english, chinese = (getattr(name, side, name) for side in ("english", "chinese"))
    return Words(
        f"{english}: of {part.replies:,} replies, {part.unanswered:,} gave no answer and "
        f"{part.cut_off:,} were cut off.",
        f"{chinese}：{part.replies:,} 个回答中，{part.unanswered:,} 个未作答，"
        f"{part.cut_off:,} 个被截断。",
    )


def _signs(found: Robustness) -> Grid:
    header = (
        Words("Measure", "指标"),
        Words("Share (%)", "占比（%）"),
        Words("Against (%)", "对照（%）"),
        DIFFERENCE,
        INTERVAL,
    )
    rows = [(name, *_cells(part)) for name, part in _measures(found) if part]
    notes: list[Cell] = [*_findings(found)]
    if (part := found.shuffled) and part.top_letter:
        share = percent(part.top_letter_share)
        notes.append(
            Words(
                f"The commonest letter in all orders is {part.top_letter}, in {share}% of answers.",
                f"在所有选项顺序中，最常选的字母是 {part.top_letter}，占答案的 {share}%。",
            )
        )
    title = _title(Words("Knowledge or habit", "知识还是习惯"), found)
    return Grid(title, header, rows, [*notes, _TERMS, _LIMITS])


def _measures(found: Robustness) -> Iterator[tuple[Words, Share | Gap | None]]:
    if part := found.shuffled:
        yield Words("Right in every order", "在每种顺序下都答对"), part.always_right
        yield (
            Words("Right when rotated vs. trivial", "轮换后答对，对照最佳简单策略"),
            part.over_trivial,
        )
        yield Words("Same letter vs. same option", "仍选原字母，对照仍选原选项"), part.same_letter
        yield (
            Words("Errors on the old key vs. chance", "错选原答案的字母，对照偶然水平"),
            part.old_key,
        )
    if bare := found.no_stem:
        yield (
            Words("Right with no stem vs. trivial", "无题干时答对，对照最佳简单策略"),
            bare.over_trivial,
        )
    if again := found.repeats:
        yield Words("Right in every repeat", "每次重复都答对"), again.always_right
        yield Words("Same answer in every repeat", "每次重复答案相同"), again.same_answer


def _title(name: Words, found: Robustness) -> Words:
    state = Words(", unfinished", "，未完成") if found.missing else Words("", "")
    return Words(
        f"{name.english}, on {found.sample:,} MC questions{state.english}",
        f"{name.chinese}（{found.sample:,} 道选择题{state.chinese}）",
    )


def _cells(part: Share | Gap) -> Sequence[Cell]:
    if isinstance(part, Share):
        return percent(part.value), ABSENT, ABSENT, percent_span(part.interval)
    return percent(part.value), percent(part.against), *_gap(part)


def _gap(part: Paired | Gap) -> tuple[Cell, Cell]:
    return signed(part.difference), signed_span(part.interval)
