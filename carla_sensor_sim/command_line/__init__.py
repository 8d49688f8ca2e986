"""What ``carla-sim`` and ``carla-aeb`` share: flags, exit statuses, signals and progress bars."""
