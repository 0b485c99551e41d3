import pediabench_lm as pb
from tests.support.harness import evaluate


def test_a_users_prompt_can_say_what_the_strict_score_asks_for(tmp_path, quick_lm_eval):
    style, ours, theirs = tmp_path / "mine.yaml", tmp_path / "ours", tmp_path / "theirs"
    style.write_text("mc: '{question} {options}'\nanswer_place: last")
    asked = pb.RunSettings(ours, lambda _: "A", tasks="pediabench_mc", limit=2, prompt_style=style)
    pb.run_model(asked)
    evaluate(lambda _: "A", asked.tasks, metadata={"prompt_style": str(style)}, out=theirs, limit=2)
    for folder in (ours, theirs):
        scores = pb.score(folder).card.types["mc"]
        assert (scores.strict_format.place, scores.strict_format.followed) == ("last", 0)
