"""Writing and reading ROS bags, with no ROS import."""
