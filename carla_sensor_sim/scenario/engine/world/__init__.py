"""What goes on around the storyboard: signals, trailers, traffic, appearance and criteria."""
