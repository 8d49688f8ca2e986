"""Measurement records and CARLA's bytes."""
