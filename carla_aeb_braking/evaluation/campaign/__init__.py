"""Campaigns: every case of some suites, for each policy and seed, on local processes or a cluster."""
