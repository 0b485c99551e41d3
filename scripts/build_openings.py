"""Write the hashes by which sheets/official.py knows an official question.

Usage: python scripts/build_openings.py FOLDER_OF_OFFICIAL_WORKBOOKS
"""

import sys

from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.sheets.official import OPENINGS, opening_hashes

if __name__ == "__main__":
    questions = [q for kind in QuestionType for q in load_questions(kind, sys.argv[1])]
    hashes = sorted(opening_hashes(questions))
    lines = (" ".join(hashes[start : start + 100]) for start in range(0, len(hashes), 100))
    OPENINGS.write_text("\n".join(lines) + "\n", "ascii")
