"""Checks what `train` adds to the n-grams: templates, tags and concepts."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from . import _options
from ._language.tags import Tagger, tagger
from .classes import Contexts
from .errors import OptionError

Tags = Mapping[str, str | Iterable[str]]
Concepts = Mapping[str, Iterable[str] | Contexts]
ConceptSpec = tuple[str, list[str], int | None]


class Extras(NamedTuple):
    templates: list[str] | None
    language: tuple[str, Tagger] | None
    tags: list[tuple[str, list[str]]] | None
    concepts: list[ConceptSpec]


def extras(
    generalize: bool | Iterable[str],
    language: str | None,
    tags: Tags | None,
    concepts: Concepts | None,
) -> Extras:
    if isinstance(generalize, Iterable):
        templates: list[str] | None = _words("generalize", generalize)
    else:
        templates = None if generalize else []
    if isinstance(language, Mapping):
        raise OptionError("language is a name: pass a mapping of words to their tags as tags")
    return Extras(
        templates,
        None if language is None else (language, tagger(_options.word("language", language))),
        None
        if tags is None
        else [(word, _readings(word, it)) for word, it in _items("tags", tags)],
        [] if concepts is None else concept_specs(concepts),
    )


def _items(name: str, mapping: Any) -> list[tuple[str, Any]]:
    if not isinstance(mapping, Mapping):
        raise OptionError(f"{name} must be a mapping, not {type(mapping).__name__}")
    return [(_options.word(f"each key of {name}", key), value) for key, value in mapping.items()]


def _words(name: str, words: Any) -> list[str]:
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise OptionError(f"{name} must be a list of strings, not {words!r}")
    listed = [_options.word(f"each item of {name}", word) for word in words]
    return sorted(listed) if isinstance(words, Set) else listed


def _readings(word: str, tags: Any) -> list[str]:
    parts = [tags] if isinstance(tags, str) else _words(f"the tags of {word!r}", tags)
    readings = [part.replace(",", " ").split() for part in parts]
    # Lone features describe one reading together.
    if all(len(features) <= 1 for features in readings):
        readings = [[feature for features in readings for feature in features]]
    return [",".join(features) for features in readings if features]


def concept_specs(concepts: Concepts) -> list[ConceptSpec]:
    return [
        (name, list(it.patterns), it.min_count)
        if isinstance(it, Contexts)
        else (name, _words(f"the concept {name!r}", it), None)
        for name, it in _items("concepts", concepts)
    ]
