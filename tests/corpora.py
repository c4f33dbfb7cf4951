"""Logs to train on: tiny awkward ones from Hypothesis, seeded ones like real text, and tables."""

import csv
import io
import random
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import strategies as st
from oracle import MARKERS, RANGES, count_queries
from running import write

ORDERS = [1, 2, 3, 4, 5, 6, 32]

# Few words, so that n-grams repeat. Several odd ones normalise to another word of the list.
PLAIN = ["a", "b", "c", "d", "e"]
ODD = ["A", "ｂ", "\ufeffc", "c++", "ёж", "ЁЖ", "ﬁ", "fi", "é", "e\u0301", "<S>", "x" * 70]
SPACES = [" ", " ", " ", " ", "  ", "\t", "\n", "\xa0", "\u3000"]

SMOOTHINGS = ["kneser-ney", "witten-bell", "stupid-backoff", "mle"]
smoothings = st.sampled_from(["kneser-ney", *SMOOTHINGS])
smoothed = st.sampled_from(["kneser-ney", "witten-bell"])
tokenizers = st.sampled_from(["query", "verbatim"])
words = st.sampled_from([*PLAIN * 6, *ODD, *MARKERS])


def _joined(words):
    pairs = st.lists(st.tuples(words, st.sampled_from(SPACES)).map("".join), max_size=8)
    return pairs.map(lambda parts: "".join(parts)[:-1])


lines = _joined(words)
probes = _joined(st.one_of(words, words, words, st.just("unseen")))
# Large counts sit on each side of the widths that a file might store them in.
_large = st.builds(lambda bits, step: 2**bits + step, st.integers(4, 54), st.integers(-1, 1))
counts = st.sampled_from([1, 1, 1, 1, 2, 2, 3, 4, 0, None]).flatmap(
    lambda count: _large if count is None else st.just(count)
)
logs = st.lists(st.tuples(lines, counts), min_size=1, max_size=25).filter(count_queries)


@st.composite
def options(draw, smoothings=smoothings):
    order = draw(st.sampled_from(ORDERS))
    thresholds = st.lists(st.integers(0, 3), min_size=1, max_size=min(order, 4)).map(sorted)
    return {
        "order": order,
        "tokenizer": draw(tokenizers),
        "smoothing": draw(smoothings),
        "weights": draw(st.sampled_from(["count", "log", "once"])),
        "prune": draw(st.none() | thresholds),
        "max_vocab": draw(st.none() | st.integers(1, 6)),
    }


# So few words that brute force can try every text of a pattern. They share letters, for the shapes.
SEARCH_WORDS = ["a", "b", "ab", "ba", "c"]
SHAPES = ["a*", "*a", "*b*", "a|c", "b|unseen", "a*|*a", "z*", "x|y|x"]
_queries = st.lists(st.sampled_from([*SEARCH_WORDS * 4, "<unk>"]), min_size=1, max_size=6).map(
    " ".join
)
search_logs = st.lists(
    st.tuples(_queries, st.sampled_from([1, 1, 2, 3, 5, 1000])), min_size=1, max_size=20
)


def _is_gap(item):
    return item in RANGES or item in SHAPES


_items = st.lists(
    st.sampled_from([*SEARCH_WORDS * 3, "unseen", "*", "*", *RANGES, *SHAPES]), max_size=6
)
patterns = _items.filter(
    lambda items: 0 < sum(max(RANGES.get(it, [_is_gap(it)])) for it in items) < 5
)


def zipf_log(seed, vocabulary, size):
    """Pairs of query and count, with common and rare words and with phrases that recur."""
    rng = random.Random(seed)
    names = [f"w{rank}" for rank in range(vocabulary)]
    cumulative = list(accumulate(1 / rank for rank in range(1, vocabulary + 1)))
    log = []
    for _ in range(size):
        query = rng.choices(names, cum_weights=cumulative, k=rng.randint(1, 6))
        if log and rng.random() < 0.5:
            # One word changed in an earlier query gives long contexts many continuations.
            word, query = query[0], log[int(len(log) * rng.random() ** 4)][0].split()
            query[rng.randrange(len(query))] = word
        log.append((" ".join(query), int(rng.paretovariate(1.2))))
    return log


def topical_log(seed, size):
    """Distinct queries from templates, whose slots take words of one kind and topic."""
    rng = random.Random(seed)
    templates = ["cue a b item", "item of place", "c d item cue", "cue place e item", "f place"]
    weights = [1 / rank for rank in range(2, 42)]
    log = set()
    while len(log) < size:
        topic = rng.randrange(8)
        slots = {"cue": f"cue{topic}x", "item": f"item{topic}x", "place": "place"}
        words = [
            slots[word] + str(rng.choices(range(40), weights)[0]) if word in slots else word
            for word in rng.choice(templates).split()
        ]
        log.add(" ".join(words))
    return rng.sample(sorted(log), size)


def table(rows, delimiter=",", end="\n", **options):
    """The rows, as the text that a CSV writer saves."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def parquet(name, **columns):
    with write(name, "").open("wb") as file:
        pq.write_table(pa.table(columns), file)
    return Path(name)
