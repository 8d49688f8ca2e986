"""CARLA's sensors on a CPU."""
