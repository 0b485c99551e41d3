"""Submissions: pack, verify, rank, and publish as a static site."""
