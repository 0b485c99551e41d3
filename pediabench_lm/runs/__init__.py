"""Any input as a run of replies, and our own run folder."""
