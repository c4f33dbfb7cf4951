"""A slow, plain reference for the engine, sharing no code with it.

The estimator is interpolated modified Kneser-Ney (Chen and Goodman, 1998).
"""

import math
import re
import unicodedata
from collections import Counter
from fractions import Fraction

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


class Oracle:
    def __init__(
        self, log, order=5, *, tokenizer="query", prune=None, max_vocab=None, weights="count"
    ):
        self.order, self.tokenizer = order, tokenizer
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
            if gram != (BOS,)
        }

        orders = range(1, order + 1)
        estimated = {
            n: estimate_discounts(Counter(a for gram, a in adjusted.items() if len(gram) == n))
            for n in orders
        }
        self.discounts = [estimated[n] or FALLBACK for n in orders]
        self.fallback_orders = [n for n in orders if not estimated[n]]

        # An n-gram keeps its adjusted count less the discount, or nothing if it was dropped.
        # What it does not keep goes to its context's back-off.
        self.kept, self.total, self.freed = Counter(), Counter(), Counter()
        for gram, a in adjusted.items():
            discount = self.discounts[len(gram) - 1][min(a, 3) - 1] if gram in self.counts else a
            self.kept[gram] = a - discount
            self.total[gram[:-1]] += a
            self.freed[gram[:-1]] += discount

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / (len(self.vocab) - 1)
        if context not in self.total:
            return lower
        gram = (*context, word)
        return (self.kept[gram] + self.freed[context] * lower) / self.total[context]

    def explain(self, text, *, bos=True, eos=True):
        """(word, log10 probability, matched length, oov) for each token."""
        history, rows = (BOS,) * bos, []
        for word in tokenize(text, self.tokenizer) + (EOS,) * eos:
            history = (*history, word if word in self.vocab else UNK)[-self.order :]
            score = math.log10(self.probability(history[:-1], history[-1]))
            length = max(n for n in range(1, len(history) + 1) if history[-n:] in self.counts)
            rows.append((word, score, length, history[-1] == UNK))
        return rows

    def score(self, text, *, bos=True, eos=True):
        return sum(row[1] for row in self.explain(text, bos=bos, eos=eos))

    def fill(self, left, right):
        """The score of the completed query for every word that may stand in the gap."""
        return {word: self.score(f"{left} {word} {right}") for word in self.vocab - set(MARKERS)}

    def ngrams(self, n):
        return {" ".join(gram): count for gram, count in self.counts.items() if len(gram) == n}
