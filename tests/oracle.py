"""A slow, plain reference for the engine, sharing no code with it, and the checks against it.

The estimators are those of Chen and Goodman (1998), and of Brants and others (2007).
"""

import fnmatch
import itertools
import math
import re
import unicodedata
from collections import Counter
from fractions import Fraction

import numpy as np

UNK, BOS, EOS = MARKERS = ("<unk>", "<s>", "</s>")
FALLBACK = [0.5, 1.0, 1.5]
# Stands for every word beyond max_vocab. No token has a space, so it is never a real word.
CUT = "cut word"

# str.split() will not do: it also splits at U+001C to U+001F, which are not White_Space.
WHITE_SPACE = {
    "query": "[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]",
    "verbatim": "[\t-\r ]",
}
WEIGHTS = {"count": lambda n: n, "log": lambda n: 1 + round(math.log2(n)), "once": lambda n: 1}


def tokenize(text, tokenizer="query"):
    if tokenizer == "query":
        text = unicodedata.normalize("NFKC", text.replace("\ufeff", ""))
        # A small letter may compose with a mark where its capital could not.
        text = unicodedata.normalize("NFKC", text.lower())
    words = [word for word in re.split(WHITE_SPACE[tokenizer], text) if word]
    while words and words[0] in (BOS, EOS):
        del words[0]
    while words and words[-1] in (BOS, EOS):
        del words[-1]
    return tuple(UNK if word in MARKERS else word for word in words)


def count_queries(log, tokenizer="query"):
    """The total weight of each distinct query, from strings or (string, count) pairs."""
    queries = Counter()
    for item in log:
        text, count = (item, 1) if isinstance(item, str) else item
        if count and (words := tokenize(text, tokenizer)):
            queries[words] += count
    return queries


def count_ngrams(queries, order):
    counts = Counter()
    for words, weight in queries.items():
        line = (BOS, *words, EOS)
        for start in range(len(line)):
            for end in range(start + 1, min(start + order, len(line)) + 1):
                counts[line[start:end]] += weight
    return counts


def estimate_discounts(t):
    """D1 to D3 from the counts of counts, or None. Exact, so that a zero is seen as zero."""
    if not (t[1] and t[2] and t[3]):
        return None
    y = Fraction(t[1], t[1] + 2 * t[2])
    discounts = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
    return [float(d) for d in discounts] if min(discounts) > 0 else None


def cut_vocabulary(queries, max_vocab):
    uses = count_ngrams(queries, 1)
    words = [word for (word,) in uses if word not in MARKERS]
    words.sort(key=lambda word: (-uses[word,], word.encode()))
    keep = {UNK, *words[:max_vocab]}
    cut = Counter()
    for query, weight in queries.items():
        cut[tuple(word if word in keep else CUT for word in query)] += weight
    return cut


def log10(probability):
    return math.log10(probability) if probability else -math.inf


class Estimate:
    """An n-gram keeps its count less the discount, or nothing if it was dropped. What it does not
    keep goes to its context's back-off."""

    def __init__(self, counts, survivors, order, smoothing):
        counts = {gram: count for gram, count in counts.items() if gram != (BOS,)}
        orders = range(1, order + 1) if smoothing == "kneser-ney" else []
        estimated = {
            n: estimate_discounts(Counter(a for gram, a in counts.items() if len(gram) == n))
            for n in orders
        }
        self.discounts = [estimated[n] or FALLBACK for n in orders]
        self.fallback_orders = [n for n in orders if not estimated[n]]

        self.kept, self.total, self.freed = Counter(), Counter(), Counter()
        for gram, a in counts.items():
            discount = self.discounts[len(gram) - 1][min(a, 3) - 1] if orders else 0
            discount = discount if gram in survivors else a
            novelty = smoothing == "witten-bell"
            self.kept[gram] = a - discount
            self.total[gram[:-1]] += a + novelty
            self.freed[gram[:-1]] += discount + novelty


class Oracle:
    def __init__(
        self,
        log,
        order=5,
        *,
        tokenizer="query",
        smoothing="kneser-ney",
        prune=None,
        max_vocab=None,
        weights="count",
    ):
        self.order, self.tokenizer, self.smoothing = order, tokenizer, smoothing
        queries = {q: WEIGHTS[weights](n) for q, n in count_queries(log, tokenizer).items()}
        raw = count_ngrams(cut_vocabulary(queries, max_vocab), order)

        def survives(gram):
            threshold = prune[min(len(gram), len(prune)) - 1] if prune else 0
            is_marker = len(gram) == 1 and gram[0] in MARKERS
            return is_marker or (CUT not in gram and raw[gram] > threshold)

        self.counts = {gram: raw[gram] for gram in [(UNK,), *raw] if survives(gram)}
        self.vocab = {gram[0] for gram in self.counts if len(gram) == 1}

        predecessors = Counter(gram[1:] for gram in raw)
        adjusted = {
            gram: count if len(gram) == order or gram[0] == BOS else predecessors[gram]
            for gram, count in raw.items()
        }
        self.raw = Estimate(raw, self.counts, order, smoothing)
        self.estimate = (
            Estimate(adjusted, self.counts, order, smoothing)
            if smoothing == "kneser-ney"
            else self.raw
        )
        self.discounts = self.estimate.discounts
        self.fallback_orders = self.estimate.fallback_orders

    def probability(self, context, word, *, at_edge=False):
        """`at_edge` if the context reaches back to an open edge."""
        estimate, gram = self.raw if at_edge else self.estimate, (*context, word)
        if self.smoothing == "stupid-backoff":
            if self.counts.get(gram):
                return self.counts[gram] / estimate.total[context]
            return 0.4 * (
                self.probability(context[1:], word) if context else 1 / estimate.total[()]
            )
        lower = self.probability(context[1:], word) if context else 1 / (len(self.vocab) - 1)
        if context not in estimate.total:
            return lower
        return (estimate.kept[gram] + estimate.freed[context] * lower) / estimate.total[context]

    def score_words(self, words, *, bos=True, eos=True):
        """As a pattern scores them: without `bos`, the left edge is open."""
        line = (BOS,) * bos + tuple(w if w in self.vocab else UNK for w in words) + (EOS,) * eos
        return sum(
            log10(
                self.probability(
                    line[max(0, at + 1 - self.order) : at],
                    line[at],
                    at_edge=not bos and at < self.order,
                )
            )
            for at in range(bos, len(line))
        )

    def explain(self, text, *, bos=True, eos=True):
        """(word, log10 probability, matched length, oov) for each token."""
        history, rows = (BOS,) * bos, []
        for word in tokenize(text, self.tokenizer) + (EOS,) * eos:
            history = (*history, word if word in self.vocab else UNK)[-self.order :]
            score = log10(self.probability(history[:-1], history[-1]))
            length = max(n for n in range(1, len(history) + 1) if history[-n:] in self.counts)
            rows.append((word, score, length, history[-1] == UNK))
        return rows

    def score(self, text, *, bos=True, eos=True):
        return sum(row[1] for row in self.explain(text, bos=bos, eos=eos))

    def fill(self, left, right):
        """The score of the completed query for every word that may stand in the gap."""
        scores = {word: self.score(f"{left} {word} {right}") for word in self.vocab - set(MARKERS)}
        return {word: score for word, score in scores.items() if score > -math.inf}

    def ngrams(self, n):
        return {" ".join(gram): count for gram, count in self.counts.items() if len(gram) == n}


class BackoffOracle:
    """The ARPA rule, over n-grams that map to a log10 probability and a log10 back-off."""

    def __init__(self, entries, order):
        self.entries, self.order = {(UNK,): (-100, 0)} | entries, order
        self.vocab = {gram[0] for gram in self.entries if len(gram) == 1}

    def log_probability(self, context, word):
        if (*context, word) in self.entries:
            return self.entries[(*context, word)][0]
        if not context:
            return self.entries[UNK,][0]
        return self.entries.get(context, (0, 0))[1] + self.log_probability(context[1:], word)

    def score_words(self, words, *, bos=True, eos=True):
        line = (BOS,) * bos + tuple(w if w in self.vocab else UNK for w in words) + (EOS,) * eos
        return sum(
            self.log_probability(line[max(0, at + 1 - self.order) : at], line[at])
            for at in range(bos, len(line))
        )


# How many words each kind of gap takes.
RANGES = {"*": [1], "*{1,2}": [1, 2], "*{0,1}": [0, 1], "*{2}": [2], "*{1,3}": [1, 2, 3]}


def texts_of(items, vocabulary):
    """Every text that the items give, each once."""

    def choices(item):
        if item in RANGES:
            return [w for n in RANGES[item] for w in itertools.product(vocabulary, repeat=n)]
        if "*" in item or "|" in item:
            shapes = item.split("|")
            named = {shape for shape in shapes if "*" not in shape}
            return [
                (w,)
                for w in {*vocabulary, *named}
                if any(fnmatch.fnmatchcase(w, s) for s in shapes)
            ]
        return [(item,)]

    return {" ".join(sum(parts, ())) for parts in itertools.product(*map(choices, items))}


def assert_is_top(fills, scores, k, tolerance=2e-5, by="text"):
    """Fills may swap places only where their true scores are within the tolerance.

    `by` is the field of a fill that the scores are keyed by.
    """
    keys = [getattr(fill, by) for fill in fills]
    scores = {text: score for text, score in scores.items() if score > -math.inf}
    assert len(set(keys)) == len(fills) == min(k, len(scores))
    found = [fill.score for fill in fills]
    assert found == sorted(found, reverse=True)
    for expected in [scores[key] for key in keys], sorted(scores.values())[::-1][:k]:
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def assert_are_shares(fills, scores):
    total = math.fsum(10**score for score in scores.values())
    expected = [10 ** scores[fill.text] / total for fill in fills]
    np.testing.assert_allclose([fill.probability for fill in fills], expected, rtol=1e-4)


def check_pattern(model, oracle, items, bos, eos, k):
    """Scores every text that the items give. Returns the pattern, the scores and the fills."""
    texts = texts_of(items, sorted(oracle.vocab - set(MARKERS)))
    scores = {text: oracle.score_words(text.split(), bos=bos, eos=eos) for text in texts}
    pattern = " ".join(["..."] * (not bos) + items + ["…"] * (not eos))
    assert_is_top(model.fill(pattern, k), scores, k)
    fills = model.fill(pattern, k, probabilities=True)
    assert_is_top(fills, scores, k)
    assert_are_shares(fills, scores)
    return pattern, scores, fills


def check_large_patterns(model, log, forms, rng, count):
    """Puts the forms into queries, as seen and shuffled, and scores every text that they give."""
    for text, _ in rng.sample(log, count):
        items = text.split()
        if rng.random() < 0.3:
            items = rng.sample([*items, "unseen"], len(items))
        items += ["w0"] * (len(forms) - len(items))
        for at, form in zip(rng.sample(range(len(items)), len(forms)), forms, strict=True):
            items[at] = form
        texts, eos = list(texts_of(items, model.vocab[3:])), rng.random() < 0.7
        scores = dict(zip(texts, model.score_batch(texts, eos=eos).tolist(), strict=True))
        pattern = " ".join(items) + " ..." * (not eos)
        assert_is_top(model.fill(pattern, 1), scores, 1)
        fills = model.fill(pattern, 20, probabilities=True)
        assert_is_top(fills, scores, 20)
        assert_are_shares(fills, scores)


def assert_fits(drawn, expected):
    """A chi-squared test at five sigma, with the rare outcomes pooled."""
    total, statistic, cells, pooled = sum(drawn.values()), 0, 0, [0, 0]
    assert all(expected.get(outcome, 0) > 0 for outcome in drawn)
    for outcome, share in sorted(expected.items()):
        pooled = [pooled[0] + drawn[outcome], pooled[1] + total * share]
        if pooled[1] >= 20:
            statistic += (pooled[0] - pooled[1]) ** 2 / pooled[1]
            cells, pooled = cells + 1, [0, 0]
    assert statistic < cells + 5 * math.sqrt(2 * cells) + 5


def check_sampling(model, prefix, temperature):
    weights = dict(zip(model.vocab, model.distribution(prefix) ** (1 / temperature), strict=True))
    for never in [UNK, BOS] + [EOS] * (not prefix):
        del weights[never]
    total = sum(weights.values())
    expected = {f"{prefix} {w}".removesuffix(EOS).strip(): p / total for w, p in weights.items()}
    drawn = model.sample(20_000, seed=1, prefix=prefix, temperature=temperature, max_words=1)
    assert_fits(Counter(drawn), expected)
