"""Dense vectors for words or characters, and maps of them. They need the extra `plot`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _display, _options, _tasks
from ._optional import require
from ._options import FilePath
from .errors import InputError, OptionError
from .model import Model
from .similarity import ContextIndex, ContextOptions, Neighbours

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIMENSIONS = range(8, 101)
# A vector this much shorter than the longest is rounding error, and has no direction.
_NOISE = 1e-4
_LABEL_LENGTH = 24
_FONT_POINTS = 8.0
_MARGIN = 0.07


def embed(
    model: Model,
    dimensions: int | None = None,
    *,
    min_count: int = 5,
    seed: int = 0,
    **options: Unpack[ContextOptions],
) -> Vectors:
    """Vectors for a model's words, or its characters, by a truncated SVD of their contexts' PPMI.

    Args:
        model: A `chars` model gives vectors for characters.
        dimensions: At most this many. The default is a quarter of the words, from 8 to 100.
        min_count: A rarer word has no vector, and is no context.
        seed: For the SVD, which is randomised.
        options: Those of `ContextIndex`, such as `window`, `source` and `lemmas`.

    >>> model = ngramx.train({"red car": 9, "blue car": 9, "hot tea": 9, "iced tea": 9})
    >>> ngramx.vectors.embed(model).nearest("red", 1)[0][0]
    'blue'
    """
    svd = require("sklearn.utils.extmath", "plot", "embed").randomized_svd
    if (dimensions := _options.whole_or_none("dimensions", dimensions)) == 0:
        raise OptionError("dimensions must be at least 1")
    random = _random(seed)
    index = ContextIndex(model, measure="cosine", min_count=min_count, **options)
    weights = index.to_scipy().astype(np.float32)
    if not weights.nnz:
        raise InputError(
            f"no words that occur {min_count} times or more stand together: "
            "use more text, or a lower min_count"
        )
    if dimensions is None:
        dimensions = min(max(len(index) // 4, _DIMENSIONS[0]), _DIMENSIONS[-1])
    with _one_thread():
        _, strengths, axes = svd(
            weights, min(dimensions, len(index)), n_iter=5, random_state=random
        )
    is_real = strengths > _NOISE * strengths[0]
    # U times the root of S, after Levy, Goldberg and Dagan (2015). As a projection, it gives
    # equal contexts equal vectors.
    matrix = weights @ (axes[is_real].T / np.sqrt(strengths[is_real]))
    lengths = np.linalg.norm(matrix, axis=1)
    terms = np.flatnonzero(lengths > _NOISE * lengths.max())
    return Vectors(index, terms.tolist(), matrix[terms] / lengths[terms, None])


class Vectors:
    """From `embed`. `matrix` has a row of length 1 for each of `words`, the commonest first.

    >>> vectors = ngramx.vectors.embed(ngramx.demo(), 20)
    >>> vectors.matrix.shape == (len(vectors.words), 20), vectors["download"].shape
    (True, (20,))
    """

    def __init__(self, index: ContextIndex, terms: list[int], matrix: NDArray[np.float32]) -> None:
        self._index = index
        self._rows = {term: row for row, term in enumerate(terms)}
        self.words = [index.words[term] for term in terms]
        self.matrix = matrix

    def nearest(self, word: str, k: int = 10) -> Neighbours:
        """The `k` other words with the highest cosine. Equals are in the order of `words`.

        >>> model = ngramx.train({"red car": 9, "blue car": 9, "hot tea": 9})
        >>> [(word, cosine)] = ngramx.vectors.embed(model).nearest("red", 1)
        >>> word, round(cosine, 3)
        ('blue', 1.0)
        """
        row = self._row(word)
        return self._closest(self.matrix[row], [row], k)

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> Neighbours:
        """`a` is to `b` as `c` is to what? The `k` other words that are nearest to b - a + c.

        >>> log = ["he man", "he king", "she woman", "she queen", "king rules", "queen rules",
        ...        "man walks", "woman walks"]
        >>> vectors = ngramx.vectors.embed(ngramx.train(log), min_count=1)
        >>> vectors.analogy("man", "king", "woman", 1)[0][0]
        'queen'
        """
        rows = [self._row(word) for word in (a, b, c)]
        first, second, third = self.matrix[rows]
        target = second - first + third
        return self._closest(target / (np.linalg.norm(target) or 1), rows, k)

    def map(self, n: int = 200, *, seed: int = 0, words: Iterable[str] | None = None) -> Map:
        """Lays out the `n` commonest words, or else these `words`, in a plane by t-SNE.

        >>> ngramx.vectors.embed(ngramx.demo()).map(n=20, seed=1).points.shape
        (20, 2)
        """
        manifold = require("sklearn.manifold", "plot", "a map")
        if isinstance(words, str) or not isinstance(words, Iterable | None):
            raise OptionError(f"words must be a list of words, not {words!r}")
        commonest = range(len(self))[: _options.whole("n", n)]
        rows = list(commonest if words is None else dict.fromkeys(map(self._row, words)))
        if len(rows) < 2:
            raise OptionError(f"a map needs at least two words, not {len(rows)}")
        layout = manifold.TSNE(
            perplexity=min(30, max(1, (len(rows) - 1) / 3)),
            # A start from the principal components fails where the vectors are all equal.
            init="random",
            random_state=_random(seed),
        )
        with _one_thread():
            points = layout.fit_transform(self.matrix[rows])
        return Map([self.words[row] for row in rows], points)

    def save(self, path: FilePath) -> None:
        """Writes the text format of word2vec: the shape, then a word and its numbers on each line.

        >>> ngramx.vectors.embed(ngramx.demo()).save("sample.vec")
        """
        rows, columns = self.matrix.shape
        line = "%s" + " %.6g" * columns + "\n"
        lines = (
            line % (word, *it.tolist()) for word, it in zip(self.words, self.matrix, strict=True)
        )
        _tasks.write_file(
            _options.path("path", path), f"{rows} {columns}\n{''.join(lines)}".encode()
        )

    def _row(self, word: str) -> int:
        if (row := self._rows.get(self._index._term(word))) is None:
            raise InputError(f"the word {word[:80]!r} has too few contexts to have a vector")
        return row

    def _closest(self, target: NDArray[np.float32], asked: list[int], k: int) -> Neighbours:
        k = min(_options.whole("k", k), len(self) - len(set(asked)))
        # BLAS may round equal rows differently, by their place in the matrix.
        scores = np.einsum("ij,j->i", self.matrix, target).clip(-1, 1)
        scores[asked] = -np.inf
        rows = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        best = rows[np.argsort(-scores[rows], kind="stable")[:k]]
        return [(self.words[row], float(scores[row])) for row in best]

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.matrix[self._row(word)]
        return vector

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._index._find(word) in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<ngramx.Vectors: {len(self):,} words, {self.matrix.shape[1]} dimensions>"


class Map(NamedTuple):
    """A point for each word. Only nearness means anything: the axes and far distances do not."""

    words: list[str]
    points: NDArray[np.float32]

    def plot(self) -> "Figure":
        """A matplotlib figure of the points, each with its word.

        >>> ngramx.vectors.embed(ngramx.demo()).map(n=20).plot().savefig("map.png")
        """
        inches = float(np.clip(0.7 * len(self.words) ** 0.5, 5, 30))
        figure: Figure = require("matplotlib.figure", "plot", "a plot").Figure((inches, inches))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        axes.margins(_MARGIN)
        axes.scatter(self.points[:, 0], self.points[:, 1], s=9, linewidths=0)
        labels = [_display.label(word, _LABEL_LENGTH) for word in self.words]
        spread = np.ptp(self.points, axis=0)
        # In heights of the font, of which an inch has 72 / size.
        scale = 72 * inches / (1 + 2 * _MARGIN) / _FONT_POINTS / np.where(spread > 0, spread, 1)
        offsets = _FONT_POINTS * _label_offsets(self.points * scale, labels)
        for label, point, offset in zip(labels, self.points, offsets, strict=True):
            axes.annotate(
                label,
                point,
                offset,
                textcoords="offset points",
                ha="center",
                va="center",
                size=_FONT_POINTS,
                parse_math=False,
                usetex=False,
            )
        return figure


def _label_offsets(points: NDArray[Any], labels: list[str]) -> NDArray[np.float64]:
    """Puts each label on the side of its point where it covers least, in heights of the font."""
    sides = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    count, dot = len(labels), 0.25
    # The boxes to avoid, by their centres and half sizes: the dots, then the labels placed so far.
    centres = np.vstack([points, points]).astype(np.float64)
    halves = np.array([(dot, dot)] * count + [(0.3 * len(it) + 0.1, 0.55) for it in labels])
    for at in range(count, 2 * count):
        choices = centres[at] + sides * (halves[at] + dot)
        depths = halves[:at] + halves[at] - abs(choices[:, None] - centres[:at])
        centres[at] = choices[depths.clip(min=0).prod(axis=2).sum(axis=1).round(3).argmin()]
    return centres[count:] - centres[:count]


def _one_thread() -> Any:
    """The libraries' threads meet at every small step, and so crawl on a busy machine."""
    return require("threadpoolctl", "plot", "embed").threadpool_limits(1)


def _random(seed: int) -> np.random.RandomState:
    # scikit-learn's own seeds have only 32 bits.
    return np.random.RandomState(np.random.MT19937(_options.whole("seed", seed)))
