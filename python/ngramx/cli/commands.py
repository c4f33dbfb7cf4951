"""The commands that make, measure and describe models. A docstring is a line in the help."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import _native, _options, _tasks, counts, evaluation, mixing, training
from .._sources import Sources, refuse_overwrite
from ..classes import Contexts
from ..errors import OptionError
from ..model import Model, import_arpa, load
from . import flags, output


def open_model(options: Namespace) -> Model:
    return load(options.model, lazy=options.lazy)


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
    settings = _counting(options, "order", "smoothing", "weights", "prune", "max_vocab", "language")
    settings["generalize"] = options.templates or options.generalize
    settings |= {"tags": _json_file(options, options.tags), "concepts": _concepts(options)}
    output.summary(options.output, training.train(options.sources, **settings).info)


def count(options: Namespace) -> None:
    """Count the distinct queries of logs, or add counts files."""
    output.summary(options.output, counts.count(options.sources, **_counting(options)).info)


def score(options: Namespace) -> None:
    """Write the log10 probability of each line."""
    model, job = open_model(options), _options.job(options.threads)
    sources = Sources(options.sources, job, options.format, options.encoding, line_for_line=True)
    on_terminal = sys.stdout.isatty()
    style = "json" if options.json else "table" if on_terminal else "tabs"
    task = model._score_lines(sources.specs, options.bos, options.eos, style, job)
    _tasks.run(
        job, task, sources.pipes, quiet=on_terminal or (sys.stdin.isatty() and bool(sources.pipes))
    )


def perplexity(options: Namespace) -> None:
    """Measure how well a model predicts some text."""
    result = open_model(options).perplexity(options.sources, **flags.chosen(options))
    output.record(result._asdict(), options.json)


def evaluate(options: Namespace) -> None:
    """Measure how often a model guesses a missing word."""
    model, chosen = open_model(options), flags.chosen(options, "context")
    if options.against is None:
        fields = evaluation.evaluate(model, options.sources, **chosen)._asdict()
    else:
        result = evaluation.compare(load(options.against), model, options.sources, **chosen)
        gains = {f"gain_{name}": gain for name, gain in list(result.gain._asdict().items())[:6]}
        fields = (
            result.second._asdict() | gains | {"p_value": result.p_value, "differ": result.differ}
        )
    output.record(fields, options.json)


def info(options: Namespace) -> None:
    """Describe a model or a counts file."""
    is_counts = _native.is_counts_file(Path(options.model))
    described = counts.Counts.load(options.model) if is_counts else open_model(options)
    output.record(described.info, options.json)


def classes(options: Namespace) -> None:
    """List a model's induced word classes, and its concepts."""
    model = open_model(options)
    induced = model.classes if options.level is None else model.classes.level(options.level)
    found: list[tuple[int | str, tuple[str, ...]]] = [*enumerate(induced), *model.concepts.items()]
    if not found:
        raise OptionError("the model has no classes: train it with --generalize or --concepts")
    output.classes(found, options.json)


def distribution(options: Namespace) -> None:
    """Write every word's probability after some words."""
    model = open_model(options)
    probabilities = model.distribution(options.context, bos=options.bos)
    order = (-probabilities).argsort(kind="stable").tolist()
    words = list(model.vocab)
    rows = ((words[at], float(probabilities[at])) for at in order)
    output.pairs(("word", "probability"), rows, options.json)


def sample(options: Namespace) -> None:
    """Draw queries from a model."""
    chosen = (options.n, options.seed, options.temperature, options.prefix, options.max_words)
    for queries in open_model(options)._sample_parts(*chosen):
        output.texts(queries, options.json)


def _output(options: Namespace, *inputs: str) -> Path:
    target = _options.path("output", options.output)
    for name in inputs:
        refuse_overwrite(target, _options.path("model", name))
    return target


def convert(options: Namespace) -> None:
    """Turn an ARPA file into a model file or back, or copy a model with other classes."""
    source, target = _options.path("model", options.model), _output(options, options.model)
    suffixes, from_arpa = set(map(str.lower, target.suffixes)), _native.may_be_arpa(source)
    to_arpa = target.suffix.lower() != ".ngx" and (
        bool(suffixes & {".arpa", ".lm"}) or not from_arpa
    )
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
    pruned = open_model(options).prune(**chosen, output=_output(options, options.model))
    output.summary(options.output, pruned.info)
