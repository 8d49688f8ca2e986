"""Playing a scene on a CARLA server, through the official client."""
