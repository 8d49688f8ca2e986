"""Reading the files that users write, with errors that say where and why."""
