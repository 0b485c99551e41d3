"""Everything that knows lm-eval: tasks, discovery, the runner and the tuned backend."""
