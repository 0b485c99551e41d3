"""Finding the benchmark's questions in a user's training files."""
