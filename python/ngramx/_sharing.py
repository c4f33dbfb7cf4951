"""Takes a model to another process, so that both map the same file where that is possible.

| The model's file | To `multiprocessing` | In any other pickle |
|---|---|---|
| Has a name | The name and a fingerprint | The same |
| Has none | Its descriptor, on POSIX | Its bytes |
| Has been replaced | Either of those | Its bytes |
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native, _platform
from .errors import ModelError

if TYPE_CHECKING:
    from .model import Model

Recipe = tuple[Callable[..., "Model"], tuple[Any, ...]]

# A pool unpickles a model for every task, and need check its file only once.
_checked: set[tuple[int, int, int]] = set()


def _by_name(model: "Model") -> Recipe | None:
    with suppress(OSError, ModelError):
        path, fingerprint = model._path, model._fingerprint()
        if path and _native.load_lazily(path)._fingerprint() == fingerprint:
            return _from_name, (str(path), fingerprint, model._is_lazy)
    return None


def recipe(model: "Model") -> Recipe:
    return _by_name(model) or (_from_bytes, (model._content(),))


def share_descriptors(kind: type["Model"]) -> None:
    """Only a model with no name calls this, since `multiprocessing` is slow to import."""
    if not _platform.HAS_DESCRIPTORS:
        return
    from multiprocessing import reduction

    def reduce(model: "Model") -> Recipe:
        return _by_name(model) or (_from_descriptor, (reduction.DupFd(model._descriptor()),))

    reduction.register(kind, reduce)


def _from_name(name: str, fingerprint: int, lazy: bool) -> "Model":
    from .model import Model, load

    path = Path(name)
    facts = path.stat()
    identity = (fingerprint, facts.st_ino, facts.st_mtime_ns)
    model = None if _native.may_be_arpa(path) else load(path, lazy=lazy or identity in _checked)
    if model is None or model._fingerprint() != fingerprint:
        raise ModelError(f"{name} is no longer the model that was pickled: it has been replaced")
    if not lazy:
        _checked.add(identity)
    return Model._of(model, path, lazy)


def _from_bytes(content: bytes) -> "Model":
    from .model import Model

    return Model._of(_native.load_bytes(content), None)


def _from_descriptor(duplicate: Any) -> "Model":
    from .model import Model

    descriptor = duplicate.detach()
    try:
        return Model._of(_native.load_lazily(_platform.descriptor_path(descriptor)), None)
    finally:
        os.close(descriptor)
