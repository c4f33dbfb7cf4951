"""The analysis commands. A docstring is a line in the help."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _options
from ..errors import OptionError
from . import flags, output
from .flags import Command, Parser

if TYPE_CHECKING:
    from ..analysis._files import Corpus
    from ..analysis._tables import Table

_USUAL_TABLES = "summary,lengths,speech,words,verbs,characters,rose,fell"
_OTHER_TABLES = "queries,zipf,growth"


def _reading(options: Namespace) -> dict[str, Any]:
    return flags.chosen(options, "tokenizer")


def _read(options: Namespace, second: Path | None) -> list["Corpus"]:
    from ..analysis import _files

    if options.plot is not None:
        output.check_picture(options.plot)
    return _files.read([options.sources, *filter(None, [second])], _reading(options), options.plot)


def _show(table: "Table", as_json: bool, *, named: bool) -> None:
    """If `named`, each line says which table it is from."""
    if sys.stdout.isatty() and not as_json:
        return output.table(table.header, table.rows, table.name if named else "")
    name = {"table": table.name} if named else {}
    rows = (name | dict(zip(table.header, row, strict=True)) for row in table.rows)
    output.write(
        output.to_json(row)
        if as_json
        else "\t".join("" if cell is None else str(cell) for cell in row.values())
        for row in rows
    )


def stats(options: Namespace) -> None:
    """Describe the language of a log, or of two side by side."""
    from ..analysis import _plots, _speech, _tables, contrasts, statistics

    known = flags.names(f"{_USUAL_TABLES},{_OTHER_TABLES}")
    if unknown := set(options.tables) - set(known):
        raise OptionError(f"unknown table {min(unknown)!r}, expected one of {', '.join(known)}")
    _speech.check(options.language)
    k, usual = _options.whole("k", options.k), 1 if options.against is None else 5
    floor = usual if options.min_count is None else _options.whole("min_count", options.min_count)
    corpora = _read(options, options.against)
    logs = [statistics.describe(corpus, options.language, floor) for corpus in corpora]
    tables = _tables.statistics(logs, k)
    if options.against is not None:
        tables += _tables.shifts(contrasts.compare(corpora, logs, k, floor, options.threads))
    for log in logs:
        if log.untagged and options.language is None:
            print(f"{log.name}: no parts of speech: {log.untagged}", file=sys.stderr)
    if options.plot is not None:
        output.picture(_plots.statistics(logs, None), options.plot)
    for table in tables:
        if table.name in options.tables and table.rows:
            _show(table, options.json, named=True)


def curve(options: Namespace) -> None:
    """Measure missing-word accuracy against the number of training queries."""
    from ..analysis import _tables, learning_curve

    log, *test = (corpus.counts for corpus in _read(options, options.test))
    names = ("sizes", "held_out", "contexts", "order", "weights", "seed", "threads")
    chosen = {name: getattr(options, name) for name in names}
    found = learning_curve(log, test=next(iter(test), None), **chosen)
    if options.plot is not None:
        output.picture(found.plot(), options.plot)
    _show(_tables.curve(found), options.json, named=False)


def report(options: Namespace) -> None:
    """Write one HTML page about the language of a log."""
    from .. import analysis

    names = ("tokenizer", "against", "language", "min_count", "title", "seconds", "seed")
    analysis.report(options.sources, options.output, **flags.chosen(options, *names))


def _add_describing(parser: Parser) -> None:
    add = parser.add_argument
    add("--against", type=flags.path, metavar="SOURCE", help="a second log, read the same way")
    add("--language", help="en or ru, for parts of speech (default: by the script)")


def add_commands(command: Command) -> None:
    parsers = describing, learning, reporting = command(stats), command(curve), command(report)
    for parser in parsers:
        flags.add_log(parser)
        parser.add_argument("--tokenizer", help="query (default), words or verbatim")

    _add_describing(describing)
    add = describing.add_argument
    add("--no-tags", dest="language", action="store_const", const=False, help="no parts of speech")
    tables = f"default: {_USUAL_TABLES}; also {_OTHER_TABLES}"
    add("--tables", type=flags.names, default=_USUAL_TABLES, metavar="A,B...", help=tables)
    add("-k", type=int, default=10, help="rows in each ranking (default: 10)")
    rarest = "list nothing rarer (default: 1, or 5 with --against)"
    add("--min-count", type=int, metavar="N", help=rarest)

    add = learning.add_argument
    add("--sizes", type=flags.whole_numbers, metavar="N,N...", help="default: doubling from 3000")
    add("--test", type=flags.path, metavar="SOURCE", help="the queries to test on")
    add("--held-out", type=int, metavar="N", help="default: a tenth, up to 10000, or all of --test")
    add("--contexts", type=flags.names, default="left,right,both", help="default: left,right,both")
    add("--order", type=int, default=5, metavar="N", help="from 1 to 32 (default: 5)")
    add("--weights", default="once", help="what a count is worth: once (default), log or count")

    _add_describing(reporting)
    flags.add_output(reporting, "HTML")
    add = reporting.add_argument
    add("--min-count", type=int, default=5, metavar="N", help="quote nothing rarer (default: 5)")
    add("--title", help="default: the name of the source")
    add("--seconds", type=float, default=5.0, help="for the grammar's search (default: 5)")

    for parser in describing, learning:
        parser.add_argument("--plot", type=flags.path, metavar="FILE", help="PNG, SVG or PDF")
        flags.add_json(parser)
    for parser in learning, reporting:
        parser.add_argument("--seed", type=int, default=0, help="chooses the samples (default: 0)")
