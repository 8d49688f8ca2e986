"""What changed between two sets of results, and whether that is a regression."""
