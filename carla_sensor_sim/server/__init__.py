"""A server for the official CARLA client."""
