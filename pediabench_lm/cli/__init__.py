"""The pediabench command: arguments, progress and messages."""
