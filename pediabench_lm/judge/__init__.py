"""Grading essays and cases with an LLM judge. Nothing is sent anywhere until one is named."""
