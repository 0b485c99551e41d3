"""Submissions: pack, verify, rank, and publish as a static site."""

from pediabench_lm.leaderboard.packing import Packed, pack_run
from pediabench_lm.leaderboard.verification import SubmissionError, Verified, verify_submission

__all__ = ["Packed", "SubmissionError", "Verified", "pack_run", "verify_submission"]
