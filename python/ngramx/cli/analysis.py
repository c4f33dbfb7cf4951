"""The analysis commands. A docstring is a line in the help."""

from .flags import Command


def add_commands(command: Command) -> None:
    pass
