"""Time each question through each interface: `python benches/interfaces.py LOG`.

The model is trained on the log less its last lines, and the questions are made from those.
"""

import argparse
import gc
import math
import pickle
import random
import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import ngramx
import pyarrow as pa
from corpus import Questions, read_lines, write_lines
from measure import NGRAMX, run, timed
from options import existing_file, positive
from report import show, table

ROUNDS = 2
# A question is asked of as many texts as take about this many seconds.
ENOUGH = 0.3
# A pipe gets copies of the texts for about this many seconds, to drown the noise of start-up.
PIPED = 0.7


class Question(NamedTuple):
    name: str
    texts: list[str]
    one: Callable[[str], object]
    batch: Callable[[list[str]], object] | None = None
    column: Callable[[pa.Array], object] | None = None
    command: str | None = None


def questions(model: ngramx.Model, lines: list[str]) -> Iterator[Question]:
    made, rng = Questions(lines), random.Random(1)
    yield Question("`score`", lines, model.score, model.score_batch, model.score_batch, "score")
    batch = model.perplexity_batch
    yield Question("`perplexity`", lines, lambda it: batch([it]), batch, batch, "perplexity")
    yield Question("`explain`", lines, model.explain)
    one_gap, fills = made.gaps(1), (model.fill, model.fill_batch, model.fill_table, "fill")
    yield Question("`fill`", one_gap, *fills)
    yield Question("`fill`, open left edge", [f"... {it}" for it in one_gap], *fills)
    yield Question("`fill`, a shape", made.shapes(), *fills)
    yield Question("`fill`, two gaps", made.gaps(2), *fills)
    shares = [partial(call, probabilities=True) for call in fills[:3]]
    yield Question("`fill` with `probabilities`", one_gap, *shares, "fill --probabilities")
    yield Question("`predict`", made.contexts(), model.predict, command="predict")
    yield Question("`distribution`", made.contexts(), model.distribution)
    yield Question("`complete`", made.prefixes(), model.complete, command="complete")
    short = [" ".join(line.split()[:6]) for line in lines]
    yield Question("`reorder`", short, model.reorder, command="reorder")
    yield Question("`count`", [" ".join(line.split()[:3]) for line in lines], model.count)
    long = [line for line in lines if " " in line]
    for side in "both", "left", "right":
        each = partial(ngramx.evaluate, model, context=side)
        # No pipe, because the copies of a text would be evaluated once.
        yield Question(f"`evaluate`, {side}", long, lambda it, e=each: e([it]), each, each)
    for temperature in 0.5, 1, 2:
        draw = partial(model.sample, temperature=temperature, max_words=10)
        name = f"`sample` at {temperature}"
        yield Question(name, lines, lambda _, d=draw: d(1), lambda it, d=draw: d(len(it)))
    words = [word for line in lines if (word := rng.choice(line.split())) in model]
    yield Question("`similar`", words, model.similar, command="similar")


def other_calls(
    model: ngramx.Model, lines: list[str], folder: Path
) -> dict[str, Callable[[], object]]:
    """The calls that are no command, or that a command hides behind its start-up."""
    plain, counts, vectors = model.plain(), ngramx.count(lines), ngramx.vectors.embed(model)
    grammar, (a, b, c) = ngramx.grammar.induce(counts), vectors.words[10:13]
    model.save(file := folder / "copy.ngx")
    plain.save(plain_file := folder / "plain.ngx")
    decoder, text = ngramx.kenlm.Model(plain_file), " ".join(lines[0].split()[:8])
    return {
        "`load`": partial(ngramx.load, file),
        "`load(lazy=True)`": partial(ngramx.load, file, lazy=True),
        "`save`": partial(model.save, file),
        "`plain`": model.plain,
        "`with_concepts`": partial(
            model.with_concepts, {"a": ngramx.Contexts(f"... {ngramx.escape(a)} * ...")}
        ),
        "`pickle.dumps`": partial(pickle.dumps, model),
        "`info`": lambda: model.info,
        "`in`": lambda: a in model,
        "`tags`": partial(model.tags, a),
        "`vocab`, listed": lambda: list(model.vocab),
        "`classes`, listed": lambda: list(model.classes),
        "`ngrams(3)`, listed": lambda: list(model.ngrams(3)),
        "`ngrams(3)`, as Arrow": model.ngrams(3).to_arrow,
        "`train` on the held-out lines": partial(ngramx.train, lines),
        "`count` of them": partial(ngramx.count, lines),
        "`Counts + Counts`": lambda: counts + counts,
        "`Counts`, listed": lambda: list(counts),
        "`compare`, 100 lines": partial(ngramx.compare, model, plain, lines[:100]),
        "`contrast`": partial(ngramx.analysis.contrast, counts, counts, language=False),
        "`escape`": partial(ngramx.escape, text),
        "`jaccard`": partial(ngramx.jaccard, text.split(), [a, b, c]),
        "`similarity`": partial(model.similarity, a, b),
        "`nearest`": partial(vectors.nearest, a),
        "`analogy`": partial(vectors.analogy, a, b, c),
        "`map`": vectors.map,
        "`parse`": partial(grammar.parse, text),
        "`coverage`": partial(grammar.coverage, counts),
        "`kenlm.Model.score`": partial(decoder.score, text),
    }


def each_time(call: Callable[[], object]) -> float:
    """After a first call, which may build an index."""
    call()
    number, seconds = timeit.Timer(call).autorange()
    return seconds / number


def best(call: Callable[[], object]) -> float:
    return min(timed(call)[0] for _ in range(ROUNDS))


def answerable(question: Question) -> list[str]:
    """As many texts as take long enough, less any that pass a limit."""
    question.one(question.texts[0])
    texts, spent = [], 0.0
    for text in question.texts:
        with suppress(ngramx.LimitError):
            spent += timed(partial(question.one, text))[0]
            texts.append(text)
        if spent > ENOUGH:
            break
    return texts


def row(question: Question, model: Path) -> list[str]:
    name, _, one, batch, column, command = question
    texts = answerable(question)

    def loop() -> None:
        for text in texts:
            one(text)

    def piped(lines: list[str]) -> float:
        asked = write_lines(model.with_name("asked.txt"), lines)
        first, *flags = str(command).split()
        return min(run([*NGRAMX, first, model, *flags], asked).seconds for _ in range(ROUNDS))

    looped, batched = best(loop), batch and best(partial(batch, texts))
    copies = math.ceil(PIPED / (batched or looped))
    seconds = [
        looped,
        batched,
        column and best(partial(column, pa.array(texts))),
        # Start-up and loading are the same for any number of lines.
        command and (piped(texts * copies) - piped(texts[:1])) / copies,
    ]
    return [name, f"{len(texts):,}", *(show(it / len(texts)) if it else "" for it in seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("log", type=existing_file)
    add("--generalize", action="store_true")
    add("--held-out", type=positive, default=50_000, help="lines, up to a tenth of the log")
    add("--only", default="", help="time only the rows whose names hold this text")
    options = parser.parse_args()
    lines = read_lines(options.log)
    # Or each full collection would walk the whole log, at the expense of the call being timed.
    gc.freeze()
    cut = len(lines) - min(options.held_out, len(lines) // 10)
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.ngx")
        model = ngramx.train(iter(lines[:cut]), generalize=options.generalize, output=file)
        rows = [row(it, file) for it in questions(model, lines[cut:]) if options.only in it.name]
        print(table(["Each text of", "Texts", "One call", "Batch", "Column", "Pipe"], rows))
        if not options.only:
            calls = other_calls(model, lines[cut:], Path(folder)).items()
            print(table(["Call", "Time"], ([name, show(each_time(it))] for name, it in calls)))


if __name__ == "__main__":
    main()
