"""Closed-loop runs and their verdicts: the only part that reads ground truth."""
