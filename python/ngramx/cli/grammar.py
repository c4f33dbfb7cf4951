"""The grammar commands. A docstring is a line in the help."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _display, _tasks
from .._sources import refuse_overwrite
from ..errors import OptionError
from . import flags, output
from .flags import Command, Parser

if TYPE_CHECKING:
    from ..grammar import Tree

_BITS = ("bits", "grammar_bits", "data_bits", "flat_bits", "timed_out")


def grammar(options: Namespace) -> None:
    """Induce a grammar by minimum description length, and parse with it."""
    from ..grammar import induce

    _check_output(options)
    chosen = flags.chosen(options, "seed", "seconds", "sample", "tokenizer")
    found = induce(options.sources, classes=_classes(options), **chosen)
    trees = {text: found.parse(text) for text in options.parse}
    fields = _fields(found, *_BITS, "sentences", "too_long", "left_out")
    if options.test is not None:
        coverage = found.coverage(options.test, **flags.chosen(options))
        fields |= {f"test_{name}": value for name, value in coverage._asdict().items()}
    if options.output is not None:
        _tasks.write_file(options.output, _picture(trees, options.output).encode(errors="replace"))
    parses = {text: tree and str(tree) for text, tree in trees.items()}
    if options.json:
        rules = [{"left": it.left, "right": it.right, "uses": it.uses} for it in found.rules]
        return output.record(fields | {"rules": rules, "parses": parses}, as_json=True)
    output.pairs(("rule", "uses"), ((str(it), it.uses) for it in found.rules), as_json=False)
    output.texts([""], as_json=False)
    output.record(fields, as_json=False)
    output.texts((tree or f"no parse: {text}" for text, tree in parses.items()), as_json=False)


def frames(options: Namespace) -> None:
    """Group words by the frames that they take."""
    from ..grammar import classes, treebank

    is_treebank = options.conllu or ".conllu" in map(str.lower, options.file.suffixes)
    if options.tag is not None and not is_treebank:
        raise OptionError("--tag applies to a treebank: add --conllu if the file is one")
    pairs: Iterable[Any] = (
        treebank.verb_frames(options.file, options.tag)
        if is_treebank
        else treebank.listed_frames(options.file)
    )
    if options.tag is not None and not (pairs := list(pairs)):
        raise OptionError(f"no verb has the tag {options.tag!r}, whose letter case matters")
    found = classes(pairs, seed=options.seed, seconds=options.seconds)
    if options.json:
        fields = _fields(found, *_BITS) | {"classes": [group._asdict() for group in found]}
        return output.record(fields, as_json=True)
    output.classes(list(enumerate(group.words for group in found)), as_json=False)
    facts = (f"{name} {_display.cell(it)}" for name, it in _fields(found, *_BITS).items())
    print("; ".join(facts), file=sys.stderr)


def _fields(found: object, *names: str) -> dict[str, Any]:
    return {name: getattr(found, name) for name in names}


def _classes(options: Namespace) -> Any:
    from ..model import load

    if options.classes is None:
        return False if options.words else None
    if not (classes := load(options.classes).classes.level(options.level)):
        raise OptionError(f"{options.classes} has no classes: train it with --generalize")
    return classes


def _is_svg(file: Path) -> bool:
    return file.suffix.lower() == ".svg"


def _check_output(options: Namespace) -> None:
    if options.output is None:
        return
    if not options.parse or (_is_svg(options.output) and len(options.parse) > 1):
        raise OptionError("--output draws the --parse texts: one as .svg, or any number as .html")
    for source in filter(None, [*options.sources, options.test, options.classes]):
        if source.exists():
            refuse_overwrite(options.output, source)


def _picture(trees: dict[str, "Tree | None"], file: Path) -> str:
    from html import escape

    if _is_svg(file):
        [(text, tree)] = trees.items()
        if tree is None:
            raise OptionError(f"the grammar does not accept {text!r:.80}: there is no tree to draw")
        return tree.svg()
    figures = (
        f"<h2>{escape(text)}</h2>{tree.svg() if tree else '<p>No parse.</p>'}\n"
        for text, tree in trees.items()
    )
    return f'<!doctype html>\n<meta charset="utf-8"><title>Parse trees</title>\n{"".join(figures)}'


def _add_search(parser: Parser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="of the search (default: 0)")
    add("--seconds", type=float, default=30, help="the search's time limit (default: 30)")
    flags.add_json(parser)


def add_commands(command: Command) -> None:
    flags.add_log(parser := command(grammar))
    _add_search(parser)
    add, path = parser.add_argument, flags.path
    add("--tokenizer", help="query (default), words, verbatim or chars")
    add("--sample", type=int, default=30_000, metavar="N", help="words to use (default: 30000)")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--classes", type=path, metavar="MODEL", help="take the word classes of this model")
    either("--words", action="store_true", help="use no classes, however many words there are")
    add("--level", default="coarse", help="of --classes: coarse (default), middle or fine")
    add("--test", type=path, metavar="SOURCE", help="held-out queries to parse")
    add("--parse", action="append", default=[], metavar="TEXT", help="may be repeated")
    add("-o", "--output", type=path, metavar="FILE", help="draw the parses, as .svg or .html")

    _add_search(parser := command(frames))
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="lines of word, tab, frame; or a .conllu treebank")
    add("--conllu", action="store_true", help="the file is a treebank, whatever its name")
    add("--tag", metavar="XPOS", help="take only the treebank's verbs with this tag, such as VBD")
