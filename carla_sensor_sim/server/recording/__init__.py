"""The recorder and the replayer, whose files are in CARLA's log format."""
