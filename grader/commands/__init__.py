"""One module for each subcommand of `grader`."""
