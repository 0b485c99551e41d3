"""Replies to grades to a scorecard, with difficulty weights and intervals."""
