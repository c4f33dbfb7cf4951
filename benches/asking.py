"""Rows for what KenLM cannot do, each priced in KenLM's own calls."""

from collections.abc import Callable, Iterator
from time import perf_counter

import kenlm
import ngramx
import numpy as np
from corpus import Questions, gap_patterns, read_lines
from measure import alternate, timed, timer
from querying import THREADS, load_kenlm, score_loop
from report import Row
from workspace import Workspace

BESIDE = "one `kenlm.Model.score` call"
DISTRIBUTIONS = 300
SAMPLES = 10_000


class Pricer:
    """The unit is KenLM's mean time to score one of the test lines."""

    def __init__(self, space: Workspace) -> None:
        self.reference, self.model = load_kenlm(space), ngramx.load(space.model)
        self.lines = read_lines(space.test)[: space.options.fill_lines]
        self.repeat = space.options.repeat

    def one_call(self) -> float:
        return score_loop(self.reference.score, self.lines)() / len(self.lines)

    def each(self, name: str, ask: Callable[[str], object], texts: list[str]) -> Iterator[Row]:
        refused = set()

        def one(text: str) -> float:
            start = perf_counter()
            try:
                ask(text)
            except ngramx.LimitError:
                refused.add(text)
            return perf_counter() - start

        passes, calls = alternate(lambda: list(map(one, texts)), self.one_call, self.repeat)
        means, tails = np.mean(passes, axis=1), np.percentile(passes, 99, axis=1)
        note = f", {len(refused)} past the work limit" if refused else ""
        yield Row(f"{name}, mean of {len(texts):,}{note}", BESIDE, means.tolist(), calls, "cost")
        yield Row(f"{name}, 99th percentile", BESIDE, tails.tolist(), calls, "cost")

    def mean(self, name: str, trial: Callable[[], float]) -> Row:
        return Row(name, BESIDE, *alternate(trial, self.one_call, self.repeat), "cost")


def fill_rows(space: Workspace) -> Iterator[Row]:
    """One gap, at every position of every line."""
    pricer = Pricer(space)
    patterns = gap_patterns(pricer.lines)
    yield from pricer.each("Top-ten `fill`", pricer.model.fill, patterns)
    for threads, name in THREADS.items():
        batch = timer(lambda n=threads: pricer.model.fill_batch(patterns, threads=n))
        yield pricer.mean(
            f"`fill_batch`, {name}, each pattern", lambda b=batch: b() / len(patterns)
        )


def question_rows(space: Workspace) -> Iterator[Row]:
    pricer = Pricer(space)
    model, made = pricer.model, Questions(pricer.lines)
    yield from pricer.each("`predict`", model.predict, contexts := made.contexts())
    yield from pricer.each("`complete`", model.complete, made.prefixes())
    yield from pricer.each("Two gaps", model.fill, made.gaps(2))
    yield from pricer.each("Two adjacent gaps", model.fill, made.gaps(2, adjacent=True))

    def one_word() -> float:
        seconds, queries = timed(lambda: model.sample(SAMPLES, seed=1))
        return seconds / sum(len(query.split()) for query in queries)

    yield pricer.mean("A sampled word", one_word)
    yield _distribution_row(pricer, contexts[:DISTRIBUTIONS])


def _distribution_row(pricer: Pricer, contexts: list[str]) -> Row:
    model, reference, words = pricer.model, pricer.reference, list(pricer.model.vocab)

    def ours() -> float:
        return sum(timed(lambda c=c: model.distribution(c))[0] for c in contexts) / len(contexts)

    def theirs(context: str) -> float:
        state, after, score = kenlm.State(), kenlm.State(), reference.BaseScore
        reference.BeginSentenceWrite(state)
        for word in context.split():
            score(state, word, after)
            state, after = after, state
        return timed(lambda: [score(state, word, after) for word in words])[0]

    samples = alternate(
        ours, lambda: float(np.mean(list(map(theirs, contexts[::15])))), pricer.repeat
    )
    return Row("`distribution`", "a loop of `BaseScore` over the vocabulary", *samples)
