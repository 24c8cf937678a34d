"""The `card-envs` command: one module for each subcommand."""
