"""Turning replies into grades, and grades into a scorecard with weights and intervals."""
