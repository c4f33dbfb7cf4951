"""Imports the libraries that come with an extra."""

from importlib import import_module
from typing import Any

from .errors import MissingExtraError


def require(module: str, extra: str, feature: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        remedy = f'from the extra ngramx[{extra}]: in a clone, pip install ".[{extra}]"'
        raise MissingExtraError(f"{feature} needs {library}, {remedy}") from error
