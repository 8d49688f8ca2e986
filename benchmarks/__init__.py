"""Speed figures, each timed beside its baseline: ``python -m benchmarks``."""
