"""The leaderboard's vocabulary, in English and Chinese."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pediabench_lm.core.conditions import Conditions
from pediabench_lm.core.notices import Notice
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import Group, QuestionType
from pediabench_lm.core.text import excerpt
from pediabench_lm.leaderboard.ranking import Division, Entry, Place, Ranking
from pediabench_lm.leaderboard.submission import About, Track
from pediabench_lm.leaderboard.verification import rescoring_notices
from pediabench_lm.report.figures import ABSENT
from pediabench_lm.report.grid import Cell
from pediabench_lm.report.judge_tables import judge_name
from pediabench_lm.report.wording import (
    CAVEAT_LABELS,
    OBJECTIVE_TOTAL,
    TOTAL,
    Bilingual,
    Words,
    listed,
    type_labels,
)

TITLE = Words("PediaBench leaderboard", "PediaBench 排行榜")
TRACKS = {
    Track.FULL: Words("Full track", "完整赛道"),
    Track.OBJECTIVE: Words("Objective track", "客观题赛道"),
}
TRACK_FIGURES = {Track.FULL: TOTAL, Track.OBJECTIVE: OBJECTIVE_TOTAL}
OBJECTIVE_SCOPE = Words(
    "ToF, MC and PA only, so this is not the PediaBench total.",
    "仅含判断题、选择题和配对题，并非 PediaBench 总分。",
)
# Short enough to head twelve columns. In English the paper's codes do.
GROUP_HEADERS = {
    Group.DInS: "感染",
    Group.DRpS: "呼吸",
    Group.HCDA: "保健发育",
    Group.ECC: "急危重症",
    Group.DImS: "免疫",
    Group.EMD: "内分泌",
    Group.DNS: "神经",
    Group.DRnS: "肾脏",
    Group.DAS: "消化",
    Group.DCS: "心血管",
    Group.DBS: "血液",
    Group.ND: "新生儿",
}
TRAINED = Words("Submitter says: trained on PediaBench", "提交者自述：训练数据含 PediaBench")
_PROMPT_STYLES = {"answer": "默认提示词", "paper": "论文式提示词", "custom": "自定义提示词"}
_LONGEST = 200  # one submitter's text must not flood a page that all share


def rank_of(place: Place) -> str:
    return ABSENT if place.rank is None else f"{place.rank}{'=' if place.shared else ''}"


def shown_rank(place: Place, ranking: Ranking) -> str:
    """To be first of one says nothing."""
    return rank_of(place) if len(ranking.places) > 1 else ABSENT


def table_name(ranking: Ranking) -> Words:
    number, track = ranking.number, TRACKS[ranking.conditions.track]
    return Words(f"Table {number}: {track.english}", f"表 {number}：{track.chinese}")


def name_among(entry: Entry, entries: Sequence[Entry]) -> str:
    """With its folder, if another entry has the same name."""
    name = entry.submission.name
    is_shared = sum(other.submission.name == name for other in entries) > 1
    return f"{name} ({entry.folder})" if is_shared else name


def apart_note(ranking: Ranking, rankings: Sequence[Ranking]) -> Words | None:
    """Why a table cannot be compared with the others of its track."""
    if ranking.conditions.alone:
        return Words(
            "Not ranked: with unrecorded or mixed settings, or grades given by people, it cannot "
            "be compared with any other entry.",
            "不参与排名：评测设置未记录、不统一，或由人工评分，无法与其他模型比较。",
        )
    first, *others = (r for r in rankings if r.conditions.track is ranking.conditions.track)
    if ranking is not first:
        names = listed(Notice(f"condition_{name}") for name in ranking.differs_in)
        return Words(
            f"Do not compare these ranks or scores with table {first.number}. Different "
            f"{names.english or 'settings'}.",
            f"此表的名次和成绩不能与表 {first.number} 比较：{names.chinese or '评测设置'}不同。",
        )
    if others:
        return Words(
            "Ranks hold within this table alone. This track's other tables have other settings.",
            "名次只在本表内有效。本赛道的其他表格评测设置不同。",
        )
    return None


def rank_notes(ranking: Ranking, entries: Sequence[Entry]) -> Iterator[Words]:
    """Who ties with whom."""
    if len(ranking.places) == 1 and not ranking.conditions.alone:
        yield Words(
            "It is the only entry with these settings, so it has no rank.",
            "使用这些设置的只有这一个模型，因此没有名次。",
        )
    for rank, places in groupby(ranking.places, lambda place: place.rank):
        best, *others = (name_among(place.entry, entries) for place in places)
        if others:
            who = (
                f"{', '.join(others[:-1])} and {others[-1]} tie"
                if others[1:]
                else f"{others[0]} ties"
            )
            yield Words(
                f"{who} with {best} for rank {rank}: not significantly below it.",
                f"{'、'.join(others)} 与 {best} 并列第 {rank} 名：成绩没有显著低于后者。",
            )


def judge_of(conditions: Division) -> Words | None:
    if not (judge := conditions.judge):
        return None
    name = judge_name(judge)
    settings = sorted(judge.settings.items())
    english = name.english + "".join(f", {key} {value}" for key, value in settings)
    chinese = name.chinese + "".join(f"，{key}={value}" for key, value in settings)
    return Words(excerpt(english, _LONGEST), excerpt(chinese, _LONGEST))


def prompts_of(ranking: Ranking) -> Words:
    """In brief, with a code that tells apart two sets of prompts that read alike."""
    if ranking.conditions.prompts is None:
        return Words("prompts not recorded", "未记录提示词")
    origin = ranking.places[0].entry.scored.run.provenance
    traits = [_traits(origin, kind) for kind in ranking.conditions.track.types]
    brief = listed(dict.fromkeys(trait for of_type in traits for trait in of_type))
    code = ranking.conditions.id[-6:]
    return Words(f"{brief.english} ({code})", f"{brief.chinese}（{code}）")


def _traits(origin: Provenance, kind: QuestionType) -> Iterator[Bilingual]:
    setup = origin.setups[kind]
    style = excerpt(setup.prompt_style, 20)
    yield Words(f"{style} prompt", _PROMPT_STYLES.get(style, f"{style} 提示词"))
    yield Words(f"{setup.num_fewshot}-shot", f"{setup.num_fewshot} 个示例")
    if setup.system_instruction:
        yield Words("system instruction", "带系统指令")
    if setup.by_likelihood:
        yield Words("by likelihood", "按似然度作答")
    yield Conditions.of(origin, [kind]).describe(kind, ("chat_template", "sampling"))


def copy_warning(entry: Entry) -> Words | None:
    if not entry.copied:
        return None
    count = f"{len(entry.copied):,}"
    return Words(f"Copied references: {count}", f"照抄参考答案 {count} 题")


def score_warnings(entry: Entry) -> list[Notice]:
    """The signs that its score does not come from knowledge."""
    return [w for w in entry.scored.card.warnings if w.code in ("constant_answer", "near_trivial")]


def _in_brief(warning: Notice) -> Words:
    if warning.code == "constant_answer":
        return CAVEAT_LABELS["constant_answer"]
    types = type_labels(QuestionType(part.values["type"]) for part in warning.values["scores"])
    return Words(
        f"not clearly above a trivial strategy in {types.english}",
        f"{types.chinese}未显著高于简单策略",
    )


def marks(entry: Entry) -> list[Words]:
    """What a reader must see beside an entry's name."""
    found = [
        *map(_in_brief, score_warnings(entry)),
        copy_warning(entry),
        TRAINED if entry.submission.about.trained_on_pediabench else None,
        Words("Rescored", "已重新计分") if rescoring_notices(entry.submission) else None,
    ]
    return [mark for mark in found if mark]


def stated_in_brief(about: About) -> list[Cell]:
    weights = {
        True: Words("open weights", "权重开放"),
        False: Words("closed weights", "权重不开放"),
        None: None,
    }
    return [text for text in (about.organisation, about.size, weights[about.open_weights]) if text]


def stated(about: About) -> dict[str, tuple[Words, Cell | None]]:
    """Each claim's name and value."""
    yes_or_no = {True: Words("yes", "是"), False: Words("no", "否"), None: None}
    return {
        "organisation": (Words("Organisation", "机构"), about.organisation),
        "link": (Words("Link", "链接"), about.link),
        "size": (Words("Size", "参数规模"), about.size),
        "open_weights": (Words("Open weights", "权重是否开放"), yes_or_no[about.open_weights]),
        "trained_on_pediabench": (
            Words("Trained on PediaBench", "训练数据是否含 PediaBench"),
            yes_or_no[about.trained_on_pediabench],
        ),
    }
