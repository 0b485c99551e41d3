from pediabench_lm.core.records import JudgeIdentity
from pediabench_lm.leaderboard.labels import judge_of
from pediabench_lm.leaderboard.ranking import Division
from pediabench_lm.leaderboard.submission import Track


def label(*fields):
    return judge_of(Division("id", Track.FULL, JudgeIdentity("openai", *fields), None, None))


def test_a_judges_whole_label_is_one_short_line():
    long = "x\n\u202e" * 1000
    shown = label((long,) * 50, long, long, {f"{n}{long}": long for n in range(300)})
    for text in (shown.english, shown.chinese):
        assert len(text) == 200 and text.isprintable() and text.endswith("…")


def test_a_judges_label_shows_every_setting_that_fits():
    shown = label(("judge",), None, "1", dict.fromkeys("abcdefghij", "2"))
    assert shown.english.endswith(", i 2, j 2")
    assert shown.chinese.endswith("，i=2，j=2")
