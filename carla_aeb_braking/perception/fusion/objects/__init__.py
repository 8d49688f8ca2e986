"""Objects followed from scan to scan: the associator, the filter and the tracks."""
