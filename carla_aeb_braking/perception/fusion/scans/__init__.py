"""What one lidar scan shows: the ground, obstacles, shadows and the road."""
