"""The errors that users can cause. Trouble with the file system stays an `OSError`."""


class Error(Exception):
    """The base of every ngramx error."""


class OptionError(Error, ValueError):
    """An option has a value that cannot be used."""


class InputError(Error, ValueError):
    """Some text or a count cannot be used. The message says where it is."""


class PatternError(Error, ValueError):
    """A pattern cannot be parsed. `position` counts characters from 0."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class ModelError(Error, ValueError):
    """A model or counts file is damaged, too new, or some other kind of file."""


class UnknownCountError(Error, ValueError):
    """The model cannot know how often a phrase occurred."""


class BudgetError(Error):
    """The vocabulary does not fit the memory budget."""


class LimitError(Error, ValueError):
    """An exact answer would take too long. The message says what to ask instead."""


class MissingExtraError(Error, ImportError):
    """A feature needs a library that is not installed."""
