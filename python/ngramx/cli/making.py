"""The commands that make models and counts. A docstring is a line in the help."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import _native, _options, counts, mixing, training
from .._sources import refuse_overwrite
from ..classes import Contexts
from ..errors import OptionError
from ..model import import_arpa, load
from . import flags, output
from .flags import Command, Parser

_CONCEPTS = 'a file such as {"pets": ["cat", "dog"], "cars": {"contexts": ["[* tuning]"]}}'


def _counting(options: Namespace, *names: str) -> dict[str, Any]:
    return flags.chosen(options, "tokenizer", "memory", "temp_dir", "output", *names)


def _json_file(options: Namespace, path: Path | None) -> Any:
    if path is None:
        return None
    refuse_overwrite(_options.path("output", options.output), path)
    return flags.json_file(path)


def _concepts(options: Namespace) -> Any:
    def concept(given: Any) -> Any:
        match given:
            case {"contexts": [*patterns], **rest} if set(rest) <= {"min_count"}:
                return Contexts(*patterns, min_count=given.get("min_count", 1))
            case dict():
                raise OptionError('a concept is a list of words, or has "contexts" and "min_count"')
        return given

    found = _json_file(options, options.concepts)
    return {name: concept(it) for name, it in found.items()} if isinstance(found, dict) else found


def train(options: Namespace) -> None:
    """Train a model."""
    if options.output.isdecimal():
        raise OptionError(
            f"-o names the file to write: for the order, pass --order {options.output}"
        )
    settings = _counting(options, "order", "smoothing", "weights", "prune", "max_vocab", "language")
    settings["generalize"] = options.templates or options.generalize
    settings |= {"tags": _json_file(options, options.tags), "concepts": _concepts(options)}
    output.summary(options.output, training.train(options.sources, **settings).info)


def count(options: Namespace) -> None:
    """Count the distinct queries of logs, or add counts files."""
    output.summary(options.output, counts.count(options.sources, **_counting(options)).info)


def _output(options: Namespace, *inputs: str | Path) -> Path:
    target = _options.path("output", options.output)
    for name in inputs:
        refuse_overwrite(target, _options.path("model", name))
    return target


def convert(options: Namespace) -> None:
    """Turn an ARPA file into a model file or back, or copy a model with other classes."""
    source, target = _options.path("model", options.model), _output(options, options.model)
    from_arpa = _native.may_be_arpa(source)
    to_arpa = _options.is_arpa_name(target) or not (from_arpa or target.suffix.lower() == ".ngx")
    if from_arpa and not to_arpa and options.concepts is None:
        model = import_arpa(source, options.encoding, target, options.threads)
        return output.summary(options.output, model.info)
    model = load(source, encoding=options.encoding)
    if not options.generalize:
        model = model.plain()
    if options.concepts is not None:
        model = model.with_concepts(_concepts(options))
    if to_arpa:
        model.to_arpa(target, threads=options.threads)
    else:
        model.save(target)


def mix(options: Namespace) -> None:
    """Interpolate several models into one."""
    target, models = _output(options, *options.models), list(map(load, options.models))
    chosen = {"tune": options.tune, "threads": options.threads, "output": target}
    output.summary(options.output, mixing.mix(models, options.weights, **chosen).info)


def prune(options: Namespace) -> None:
    """Shrink a model by relative entropy."""
    chosen = {name: getattr(options, name) for name in ("threshold", "ngrams", "size", "threads")}
    pruned = flags.open_model(options).prune(**chosen, output=_output(options, options.model))
    output.summary(options.output, pruned.info)


def weights(text: str) -> list[float]:
    return [float(part) for part in flags.names(text)]


def _add_counting(parser: Parser, output: str) -> None:
    flags.add_log(parser)
    add = parser.add_argument
    flags.add_output(parser, output)
    add("--tokenizer", help="query (default), words, verbatim or chars")
    add("--memory", metavar="SIZE", help="such as 8GB (default: half of what is available)")
    add("--temp-dir", metavar="DIR", help="where to spill (default: beside the output)")


def _add_estimation(parser: Parser) -> None:
    add = parser.add_argument
    add("--order", type=int, default=5, metavar="N", help="from 1 to 32 (default: 5)")
    add(
        "--smoothing",
        default="kneser-ney",
        help="kneser-ney (default), witten-bell, stupid-backoff or mle",
    )
    add("--weights", default="count", help="what a count is worth: count (default), log or once")
    add(
        "--prune",
        type=flags.whole_numbers,
        metavar="N,N...",
        help="by order, drop counts at or below N",
    )
    add("--max-vocab", type=int, metavar="N", help="keep only the N commonest words")


def _add_concepts(parser: Parser) -> None:
    parser.add_argument("--concepts", type=flags.path, metavar="JSON", help=_CONCEPTS)


def _add_generalizing(parser: Parser) -> None:
    add = parser.add_argument
    add("--generalize", action="store_true", help="also learn classes and templates")
    add("--templates", type=flags.names, metavar="A,B...", help="generalize by these kinds alone")
    add("--language", help="ru or en, to store each word's grammatical tags")
    add("--tags", type=flags.path, metavar="JSON", help='a file such as {"cats": "NOUN,plur"}')
    _add_concepts(parser)


def add_commands(command: Command) -> None:
    parser = command(train)
    _add_counting(parser, "MODEL")
    _add_estimation(parser)
    _add_generalizing(parser)

    _add_counting(command(count), "COUNTS")

    converting = command(convert)
    converting.add_argument("model", metavar="MODEL", help="a model file, or an ARPA file")
    converting.add_argument("--encoding", help="of an ARPA file that is not UTF-8")
    flags.add_plain(converting)
    _add_concepts(converting)

    mixer = command(mix)
    mixer.add_argument(
        "models", nargs="+", type=flags.source, metavar="MODEL", help="model files, or ARPA files"
    )
    mixer.add_argument("--weights", type=weights, metavar="W,W...", help="default: equal")
    mixer.add_argument(
        "--tune", type=flags.path, metavar="SOURCE", help="fit the weights to this text"
    )

    pruning = command(prune)
    flags.add_model(pruning)
    pruning.add_argument("--threshold", type=float, metavar="X", help="such as 1e-7")
    pruning.add_argument("--ngrams", type=int, metavar="N", help="or keep at most N n-grams")
    pruning.add_argument("--size", help="or make a file of at most this size, such as 50MB")

    for parser in converting, mixer, pruning:
        flags.add_output(parser, "FILE")
        flags.add_threads(parser)
