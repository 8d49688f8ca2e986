"""Searching between a suite's cases: for failures, their boundary and their rate, or to tune a policy."""
