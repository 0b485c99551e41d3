"""Several runs side by side, and the files for a paper."""
