"""Grading essays and cases with an LLM judge. Nothing is sent anywhere until one is named.

Start at `grading`. A `rubric` makes each answer into a task. The `panel` takes its verdict from
the `cache`, or asks one of the `graders`. `scores`, `points` and `reading` are the reply `formats`.
"""
