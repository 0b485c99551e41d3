"""The pediabench command: arguments, progress and messages.

`pediabench --help` loads every command, so each imports the slow modules inside its functions.
A command's docstring is its help text.
"""
