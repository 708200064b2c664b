"""The `paralimr` command: one module for each subcommand."""
