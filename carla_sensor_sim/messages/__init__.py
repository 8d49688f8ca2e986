"""What goes on the topics, as plain values with no ROS import."""
