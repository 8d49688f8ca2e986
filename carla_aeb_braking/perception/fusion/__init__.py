"""The perception of `predictive`: from the last scans and the odometry to objects, paths and gaps."""
