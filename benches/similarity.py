"""Time exact neighbours beside SciPy sparse: `python benches/similarity.py LOG`.

With `--vowels`, measure instead how well the text's digits and vowels group on a character map.
"""

import argparse
import random
import string
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ngramx
import numpy as np
from report import table

K = 10
Neighbours = list[tuple[str, float]]


class Sparse:
    """The same query on the same table. All that does not depend on the word is done beforehand."""

    def __init__(self, index: ngramx.ContextIndex, measure: str) -> None:
        self.words, self.is_jaccard = index.words, measure == "jaccard"
        self.rows = {word: row for row, word in enumerate(self.words)}
        self.matrix = index.to_scipy().astype(np.int32 if self.is_jaccard else np.float64)
        squares = self.matrix.power(2).sum(axis=1)
        self.sizes = squares if self.is_jaccard else np.sqrt(squares)

    def by_product(self, word: str) -> Neighbours:
        """A sparse row times the matrix."""
        row = self.rows[word]
        overlaps = self.matrix[row : row + 1] @ self.matrix
        return self._best(row, overlaps.indices, overlaps.data)

    def by_rows(self, word: str) -> Neighbours:
        """The rows of the word's contexts, summed into a dense vector."""
        row = self.rows[word]
        own = slice(*self.matrix.indptr[row : row + 2])
        overlaps = self.matrix[self.matrix.indices[own]].T @ self.matrix.data[own]
        others = np.flatnonzero(overlaps > 0)
        return self._best(row, others, overlaps[others])

    def _best(self, row: int, others: np.ndarray, overlaps: np.ndarray) -> Neighbours:
        own, sizes = self.sizes[row], self.sizes[others]
        scores = overlaps / (own + sizes - overlaps if self.is_jaccard else own * sizes)
        # One more than K, since the word itself is among them.
        if len(scores) > K + 1:
            kept = np.flatnonzero(scores >= np.partition(scores, -K - 1)[-K - 1])
            others, scores = others[kept], scores[kept]
        best = np.lexsort((others, -scores))[: K + 1]
        pairs = zip(others[best].tolist(), scores[best].tolist(), strict=True)
        return [(self.words[other], score) for other, score in pairs if other != row][:K]


def agree(ours: Neighbours, theirs: Neighbours, exact: Callable[[str], float] | None) -> bool:
    """With `exact`, two words may swap places if their cosines differ only by rounding."""
    if exact is None or len(ours) != len(theirs):
        return ours == theirs
    return all(
        abs(score - other) < 1e-12 and abs(exact(word) - other) < 1e-12
        for (_, score), (word, other) in zip(ours, theirs, strict=True)
    )


def seconds(ask: Callable[[str], object], words: list[str]) -> float:
    start = time.process_time()
    for word in words:
        ask(word)
    return (time.process_time() - start) / len(words)


def time_neighbours(options: argparse.Namespace) -> None:
    model, draw, rows = ngramx.train(options.log, order=3), random.Random(1), []
    words, counts = zip(*(it for it in model.ngrams(1) if it[0][0] != "<"), strict=True)
    samples = {
        "by use": draw.choices(words, counts, k=options.words),
        "evenly": draw.choices(words, k=options.words),
    }
    for window, source in (2, None), ("query", options.log):
        for measure in "jaccard", "cosine":
            chosen = {"measure": measure, "window": window, "source": source}
            start = time.process_time()
            index = ngramx.ContextIndex(model, **chosen)
            built, sparse = time.process_time() - start, Sparse(index, measure)
            calls = [index.similar, sparse.by_product, sparse.by_rows]
            for name, sample in samples.items():
                for word in sample:
                    ours, *theirs = (call(word) for call in calls)
                    exact = partial(index.similarity, word) if measure == "cosine" else None
                    if not all(agree(ours, each, exact) for each in theirs):
                        sys.exit(f"the neighbours of {word!r} differ: {ours} and {theirs}")
                # The calls take turns, so that a busy moment costs them all alike.
                times = [[seconds(call, sample) for call in calls] for _ in range(options.rounds)]
                best = np.min(times, axis=0)
                cells = [f"{built:.2f}", *(f"{each * 1e6:.0f}" for each in best)]
                rows.append([str(window), measure, name, *cells, f"{min(best[1:]) / best[0]:.1f}x"])
    timed = ["Build, s", "ngramx, µs", "SciPy product, µs", "SciPy rows, µs", "Against the faster"]
    print(table(["Window", "Measure", "Words drawn", *timed], rows))


def purity(points: np.ndarray, members: list[int]) -> float:
    """The share of the members' three nearest points that are members too."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    return float(np.isin(distances[members].argsort(axis=1)[:, :3], members).mean())


def group_characters(log: Path, vowels: str) -> None:
    model, rows = ngramx.train(log, order=3, tokenizer="chars"), []
    for window, min_count in (2, 100), (1, 100), (1, 10_000):
        vectors = ngramx.vectors.embed(model, window=window, min_count=min_count)
        maps = [vectors.map(seed=seed).points for seed in range(5)]
        for name, group in ("digits", string.digits), ("vowels", vowels):
            members = [row for row, word in enumerate(vectors.words) if word in group]
            if len(members) < 4:
                continue
            shares = [
                purity(vectors.matrix, members),
                np.mean([purity(points, members) for points in maps]),
                (len(members) - 1) / (len(vectors) - 1),
            ]
            setting = [f"{len(members)} {name} of {len(vectors)}", window, min_count]
            rows.append([*map(str, setting), *(f"{share:.0%}" for share in shares)])
    print(table(["Group", "Window", "`min_count`", "Vectors", "Map", "Chance"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="one query on each line")
    parser.add_argument("--words", type=int, default=300, help="in each sample")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--vowels", help="such as aeiou")
    options = parser.parse_args()
    if options.vowels:
        group_characters(options.log, options.vowels)
    else:
        time_neighbours(options)


if __name__ == "__main__":
    main()
