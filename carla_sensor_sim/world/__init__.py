"""Actors, their blueprints, vehicle dynamics and contacts."""
