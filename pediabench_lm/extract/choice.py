"""Reading the options that a multiple-choice reply picks."""

import re
from collections.abc import Mapping
from functools import cached_property

from pediabench_lm.extract.cleaning import plain, plain_reply, tighten
from pediabench_lm.extract.matching import PLACEHOLDER, find_phrases, near_copy_of, unmask
from pediabench_lm.extract.mentions import Mention, find_mentions, mask_options, option_phrases
from pediabench_lm.extract.option_lists import Entry, find_lists, listed_from
from pediabench_lm.extract.stances import Stance, asks_for_false, pick_by_stances, stance_on
from pediabench_lm.extract.wording import (
    CLOSERS,
    CONCLUSION,
    CORRECTION,
    REASON,
    is_asserted,
    split_turns,
)

Letters = frozenset[str]
NOTHING: Letters = frozenset()

_BARE = re.compile(r"\s*(?:答案[:：] ?)?([A-J]{1,10})[。.]?\s*")
_IS = (
    r"(?:[是为:=\n\-—就应该当即有选择了\"'】\]]|可能|只能|包括|如下|分别|仍然?|还是|依次|确定|以下|→"
    r"| ?(?:is|are|be|would|should|must)\b ?)"
)
_ANSWER_CUE = re.compile(
    r"(?:(?<!错误)(?<!错误的)(?<!其他)(?<!干扰)(?:答案|答(?=:)|回答|(?:正确|最佳|最终)的?(?:选项|选择|答案)(?:字母)?"
    rf"|(?i:answers?|(?:correct|best) (?:option|choice)s?))(?:的?(?:选项|字母|序号))?{_IS}{{0,8}})$"
)
_PICK_CUE = re.compile(
    r"(?:(?<![不勿别误错可])(?<!不[应能宜该要会可])(?<!不应该)(?<![筛首备候])选择?了?(?:的是)?[:\n]{0,2}"
    rf"|(?:选项|选择|结论|结果|(?i:choice|option))[\"']?(?=[是为:应]){_IS}{{1,5}}"
    r"|(?:倾向于?|我认为是?|我觉得是?|应该?[是为]|只能是|只有|而是|改[为成])[:\n]{0,2}"
    rf"|符合题[意目](?:要求)?的{_IS}{{1,4}}|(?i:choose|select|pick|go with) ?:?)$"
)
_DESCRIPTION_CUE = re.compile(
    r"(?:(?:的|最\w{1,8}|诊断)\w{0,8}?(?<!不)(?:[是为]|包括|有)|首选|考虑为?|诊断|(?<![不非])[是为]"
    r"|(?<!not )(?:is|are) )[:\n\-]{0,3}$"
)
_CONCLUDES = re.compile(rf"(?:{CONCLUSION})[^。\n]{{0,40}}\n{{0,2}}$")
_PREAMBLE = re.compile(r"(?:[\W_]|1[.、]|好的|嗯|(?i:assistant)){0,8}")
_ENDS_CLAUSE = re.compile(rf"$|[^\w]|[两三四五]?个?选?项?(?:$|\W)|吧| ?(?:{REASON})")
_ONLY_POSSIBLE = re.compile(r"[都也均]?(?:有?可能|不能排除|不确定|有一定)(?!性最|是正确答案)")
_NO_OPTION = re.compile(rf"答案[{CLOSERS}是为:]{{1,3}}(?:无|没有|不存在|都不|均不)(?:\W|$|正确|对)")
_INSTRUCTION = re.compile(
    r"请?[从在](?:选项)?A[,、]?B[,、]?C[^。\n]{0,16}中|A[,、]B[,、]C(?:[,、]D)?或[DE]"
)
_NEW_STEM = re.compile(r"\n[^\n]{0,200}(?:哪|下列|以下|\?|\(\))[^\n]{0,200}\n{1,2}A[.:、)]")
_ALL = re.compile(
    r"(?:答案.{0,3}?)?(?:全选|(?:以上|所有|全部)(?:选项)?[都均全]?(?:是|对|正确|选))的?(?:\W|$)"
)
_LEAD_IN = re.compile(r"^.{0,12}?答案\W{0,2}[是为]?:?")
_SHORTEST_CUT_OFF = 6


def extract_choice(
    reply: str, options: Mapping[str, str], multi: bool = False, question: str = ""
) -> str | None:
    """The sorted letters that the reply picks, or None when it commits to nothing.

    Several letters are returned as given even when `multi` is false. `question` is the stem:
    given it, an echo of it is ignored, and "A错误" can answer a question that asks what is wrong.
    """
    bare = _BARE.fullmatch(reply) if len(reply) < 40 else None
    if bare and len(bare[1]) == 1:
        return bare[1] if bare[1] in options else None
    if not options:
        return None
    text, stem = tighten(plain_reply(reply)), tighten(plain(question))
    phrases = option_phrases(options)
    if text in phrases and text not in options and phrases.count(text) == 1 and text:
        return list(options)[phrases.index(text)]
    text = _INSTRUCTION.sub("", _without_stem(text, stem, phrases))
    for turn in split_turns(text):
        for part in _split_at_new_stem(mask_options(turn, phrases)):
            letters = _Reading(part, list(options), phrases, multi, stem).letters()
            if letters is not None:
                return "".join(sorted(letters)) if letters and letters <= set(options) else None
    return None


def _without_stem(text: str, stem: str, phrases: list[str]) -> str:
    core = stem.rstrip("()。.?:")
    if len(core) < _SHORTEST_CUT_OFF or any(core in phrase for phrase in phrases):
        return text
    text = text.replace(stem, "\n") if "()" in stem else text
    for start, end, _ in reversed(find_phrases(text, [core])):
        # What fills the question's own brackets, or completes its sentence, is an answer.
        completed = not re.match(r"\(\)|[?。]|:?\n+A[.:、)]|$", text[end : end + 8])
        text = text[:start] + ("\n应选" if completed else "\n") + text[end:]
    return text


def _split_at_new_stem(text: str) -> list[str]:
    stem = _NEW_STEM.search(text)
    return [text[: stem.start()], text] if stem else [text]


class _Reading:
    """One turn of a reply, with its options' texts masked."""

    def __init__(
        self, text: str, labels: list[str], phrases: list[str], multi: bool, stem: str
    ) -> None:
        self.text, self.labels, self.phrases, self.multi = text, labels, phrases, multi
        self.wants_false = asks_for_false(stem)
        self.lists = find_lists(text)
        self.mentions = find_mentions(text, labels, phrases)

    def letters(self) -> Letters | None:
        """Try each kind of evidence, from the most explicit to the least.

        An empty set is an explicit answer that picks no option. None means that there was none.
        """
        if self._asks_another_question():
            return None
        for read in (
            self._corrected,
            self._declared,
            self._picked,
            self._leading,
            self._concluded,
            self._by_stances,
            self._described,
            self._only_one_named,
            self._retyped,
        ):
            letters = read()
            if letters is not None:
                return letters
        return None

    def _asks_another_question(self) -> bool:
        """Whether it opens with a question of its own, whose options are not ours."""
        return (
            all(self.phrases)
            and bool(re.match(r"\W?(?:题目|问题)", self.text))
            and any(len(entries) > 1 for entries in self.lists)
            and not re.search(PLACEHOLDER, self.text)
        )

    @cached_property
    def stances(self) -> dict[int, Stance | None]:
        """The stance on each mention, by its start."""
        stances, until = {}, len(self.text)
        for mention in reversed(self.mentions):
            stances[mention.start] = stance_on(mention, until)
            until = mention.start if mention.by_letter else until
        return stances

    @cached_property
    def offered(self) -> list[Mention]:
        """The mentions that could be an answer: claimed, not rejected, and no part of an echo."""
        return [
            mention
            for mention in self.mentions
            if is_asserted(self.text, mention.start, mention.end)
            and self.stances[mention.start] is not Stance.EXCLUDED
            and not _ONLY_POSSIBLE.match(self.text, mention.end)
            and not self._opens_survey(mention)
        ]

    def _opens_survey(self, mention: Mention) -> bool:
        """Whether a mention starts an echo of the options, or a walk through them."""
        entries = listed_from(mention, self.lists)
        if len(entries) < 2 or [entry.label for entry in entries[:2]] != self.labels[:2]:
            return False
        if not entries[0].is_bare:
            explained = [bool(re.search(f"{REASON}|其[他余它]", e.body)) for e in entries[:2]]
            if explained == [True, False] or re.match(r"[\W]{0,2}\n\n", entries[0].body[1:] or "."):
                return False  # the answer with its reason, and then the other options
        if not self.multi:
            return True
        if not all(entry.is_bare for entry in entries[:-1]):
            return len(entries) >= min(len(self.labels), 4)
        cued = _ANSWER_CUE.search(mention.before()) or _PICK_CUE.search(mention.before())
        return len(entries) == len(self.labels) and not cued

    def _answer_at(self, mention: Mention) -> Letters:
        """The mention's letters, with those listed on the lines below it."""
        if mention.wavers:
            return NOTHING
        letters = set(mention.letters)
        entries = listed_from(mention, self.lists)
        for previous, entry in zip(entries, entries[1:], strict=False):
            if not self._continues(previous, entry):
                break
            letters.add(entry.label)
        if self.multi and not mention.by_letter:
            for other in self.offered:
                opens_line = other.before(2).rstrip("-").endswith(("\n", ";"))
                if opens_line and not other.by_letter and not self._is_denied(other):
                    letters |= other.letters
        return frozenset(letters)

    def _continues(self, previous: Entry, entry: Entry) -> bool:
        stance = self.stances.get(entry.start)
        if stance in (Stance.EXCLUDED, Stance.TRUE if self.wants_false else Stance.FALSE):
            return False
        if self.multi:
            heading = re.search(
                rf"\n(?:{REASON}|其[他余它]|排除|错误)[^\n]{{0,12}}\n+-?$", previous.body
            )
            alike = previous.is_bare or not (entry.is_bare and entry.label <= previous.label)
            return (
                alike
                and not heading
                and previous.body.count("\n") <= 3
                and (
                    previous.is_bare
                    or not re.search(rf"\n(?:{REASON})", previous.body)
                    or bool(re.search(REASON, entry.body))
                )
            )
        first_line = Entry(entry.start, entry.label, entry.body.partition("\n")[0])
        return previous.is_bare and first_line.is_bare and "\n\n" not in previous.body

    def _is_denied(self, mention: Mention) -> bool:
        stance = self.stances[mention.start]
        return stance is Stance.EXCLUDED or (stance is Stance.FALSE and not self.wants_false)

    def _cued(self, cue: re.Pattern[str]) -> list[Mention]:
        return [mention for mention in self.offered if cue.search(mention.before())]

    def _corrected(self) -> Letters | None:
        corrections = list(CORRECTION.finditer(self.text))
        if not corrections:
            return None
        cued = [*self._cued(_ANSWER_CUE), *self._cued(_PICK_CUE)]
        later = [m for m in cued if m.start >= corrections[-1].end() and not self._is_denied(m)]
        return self._answer_at(max(later, key=lambda m: (m.by_letter, m.start))) if later else None

    def _declared(self) -> Letters | None:
        declared = [
            mention
            for mention in self._cued(_ANSWER_CUE)
            if not (self._is_denied(mention) and re.match(r"\w", self.text[mention.end :][:1]))
        ]
        if not declared:
            return NOTHING if _NO_OPTION.search(self.text) else None
        answers = [self._answer_at(m) for m in [m for m in declared if m.by_letter] or declared]
        last = answers[-1]
        if declared[-1].end >= len(self.text) - 1 and len(answers) > 1 and last < answers[-2]:
            return answers[-2]  # a repeat that the token limit cut short
        return last

    def _picked(self) -> Letters | None:
        picks = [mention for mention in self._cued(_PICK_CUE) if not self._is_denied(mention)]
        picks = [mention for mention in picks if mention.by_letter]
        leading = self._leading()
        if leading is not None:
            # Against an answer given first, only a conclusion that says 选 counts.
            picks = [
                m for m in picks if re.search(rf"(?:{CONCLUSION}).{{0,8}}选择?:?$", m.before())
            ]
        answers = [self._answer_at(mention) for mention in picks]
        if not answers or (leading and self.multi and answers[-1] <= leading):
            return None
        if self.multi and all(len(answer) == 1 for answer in answers):
            return NOTHING.union(*answers)
        return answers[-1]

    def _leading(self) -> Letters | None:
        if not self.offered or not _PREAMBLE.fullmatch(self.text, 0, self.offered[0].start):
            return None
        mention = self.offered[0]
        stance = self.stances[mention.start]
        if stance in (Stance.TRUE, Stance.FALSE):
            judged_alone = re.match(r"\W", self.text[mention.end :][:1]) and not any(
                other.by_letter for other in self.mentions[1:]
            )
            # "C. …,这是错误的" gives C and explains it. "A错误" only begins a review.
            if not judged_alone or (
                mention.letters == {self.labels[0]}
                and self._is_denied(mention)
                and self.wants_false is not None
            ):
                return None
        discussed = self.text[mention.start : mention.end].endswith("项") or not mention.by_letter
        discussed = discussed or self.text.startswith("选项", mention.start)
        if discussed and not _ENDS_CLAUSE.match(self.text, mention.end):
            return None
        if not mention.by_letter and self._lists_every_text():
            return None
        if (
            discussed
            and len({m.letters for m in self.mentions if m.by_letter}) > 2
            and (
                mention.letters == {self.labels[0]}
                and not re.match("[。\n]", self.text[mention.end :][:1])
            )
        ):
            return None
        return self._answer_at(mention)

    def _lists_every_text(self) -> bool:
        named = [letter for m in self.mentions for item in m.items for letter in item.letters]
        return (
            not self.multi and named[:3] == self.labels[:3] and len(set(named)) == len(self.labels)
        )

    def _concluded(self) -> Letters | None:
        """An option that a concluding sentence arrives at, as in 因此,错误的是D."""
        for mention in reversed(self._cued(_DESCRIPTION_CUE)):
            if mention.by_letter and _CONCLUDES.search(mention.before(60)):
                return self._answer_at(mention)
        return None

    def _by_stances(self) -> Letters | None:
        taken: dict[str, Stance] = {}
        for mention in self.mentions:
            stance = self.stances[mention.start]
            if stance and not mention.wavers and mention.letters <= set(self.labels):
                for letter in mention.letters:
                    if mention.by_letter or letter not in taken:
                        taken[letter] = stance
        return pick_by_stances(taken, self.labels, self.multi, self.wants_false) or None

    def _described(self) -> Letters | None:
        """An option that completes a description, as in 最可能的诊断是…."""
        cued = [*self._cued(_DESCRIPTION_CUE), *self._cued(_PICK_CUE)]
        cued = sorted((m for m in cued if not self._is_denied(m)), key=lambda m: m.start)
        cued = [m for m in cued if m.by_letter and self._is_labelled(m)] or [
            m for m in cued if not m.by_letter
        ]
        concluding = [mention for mention in cued if _CONCLUDES.search(mention.before(60))]
        if concluding:
            return self._answer_at(concluding[-1])
        answers = [self._answer_at(mention) for mention in cued]
        if len(set(answers)) == 1:
            return answers[0]
        best = [m for m in cued if re.search(r"(?:最|首[选先]|诊断)[^,。;]{0,14}$", m.before())]
        return self._answer_at(best[0]) if len({m.letters for m in best}) == 1 else None

    def _is_labelled(self, mention: Mention) -> bool:
        """Whether its letters are surely labels, and not an abbreviation or a variable."""
        written = self.text[mention.start : mention.end]
        return mention.letters <= set(self.labels) and bool(
            mention.items[0].by_text
            or "项" in written
            or (written.upper() == written and _ENDS_CLAUSE.match(self.text, mention.end))
        )

    def _only_one_named(self) -> Letters | None:
        named = [m for m in self.mentions if not m.by_letter or self._is_labelled(m)]
        last = named[-1] if named else None
        offered = {mention.start for mention in self.offered}
        if last and last.by_letter and last.start in offered and self._stands_last(last):
            return self._answer_at(last)
        if any(self._opens_survey(mention) for mention in named):
            return None
        kept = [m for m in named if m.start in offered and not self._is_denied(m)]
        kept = [m for m in kept if self.stances[m.start] is not Stance.TRUE]
        if not kept or any(m.start not in offered and not self._is_denied(m) for m in named):
            return None
        answers = {self._answer_at(mention) for mention in kept}
        if self.multi and not any(mention.by_letter for mention in kept):
            return NOTHING.union(*answers)
        if len(answers) > 1 and len(kept) > 1 and all(m.items[0].by_text for m in kept[:1]):
            first = self._answer_at(kept[0])
            return first if kept[0].by_letter and not any(m.by_letter for m in kept[1:]) else None
        return answers.pop() if len(answers) == 1 else None

    def _stands_last(self, mention: Mention) -> bool:
        """Whether the reply closes with the mention as a sentence of its own."""
        continues_list = any(
            abs(entry.start - mention.start) <= 1
            for entries in self.lists
            for previous, entry in zip(entries, entries[1:], strict=False)
        )
        return (
            mention.before(1) in ("\n", "。", "?")
            and self.text[mention.end :] in ("", "。", ".")
            and not continues_list
        )

    def _retyped(self) -> Letters | None:
        """An option whose text is copied with a slip, or cut off by the token limit."""
        if self.multi and _ALL.match(self.text) and all(self.phrases):
            return frozenset(self.labels)
        given = _LEAD_IN.sub("", unmask(self.text, self.phrases).partition("\n")[0]).rstrip("。")
        index = near_copy_of(given.partition("。")[0], self.phrases)
        if index is not None and self.phrases.count(self.phrases[index]) == 1:
            return frozenset(self.labels[index])
        begun = [i for i, phrase in enumerate(self.phrases) if phrase.startswith(given)]
        if len(given) >= _SHORTEST_CUT_OFF and len(begun) == 1:
            return frozenset(self.labels[begun[0]])
        return None
