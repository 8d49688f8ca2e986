"""OpenDRIVE maps: the reader, lanes and waypoints, the road mesh, and the built-in maps."""
