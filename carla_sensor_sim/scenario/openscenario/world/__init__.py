"""Readers of what surrounds the entities' motion: weather, signals, traffic and appearance."""
