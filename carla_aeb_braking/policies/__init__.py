"""Braking policies, and the contract that they share. They see sensors and odometry, and nothing else."""
