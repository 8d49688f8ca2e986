"""The subcommands of ``carla-aeb``. Each is imported only when it runs."""
