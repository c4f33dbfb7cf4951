"""The engine equals the oracle."""

import json
import math
import random

import corpora
import ngramx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import BOS, EOS, MARKERS, UNK, Oracle, count_ngrams, count_queries, tokenize
from running import saved

# The file holds 32-bit floats.
CLOSE = {"abs": 1e-5, "rel": 1e-6}
EDGES = [{"bos": bos, "eos": eos} for bos in (True, False) for eos in (True, False)]
probe_lists = st.lists(corpora.probes, max_size=4)


def assert_same_scores(model, oracle, texts):
    for edges in EDGES:
        scores = [model.score(text, **edges) for text in texts]
        assert scores == pytest.approx([oracle.score(text, **edges) for text in texts], **CLOSE)
        assert model.score_batch(texts, **edges).tolist() == scores
        for text in texts:
            found, expected = model.explain(text, **edges), oracle.explain(text, **edges)
            assert [(t.word, t.length, t.oov) for t in found] == [
                (word, length, oov) for word, _, length, oov in expected
            ]
            assert [t.score for t in found] == pytest.approx([t[1] for t in expected], **CLOSE)


def assert_same_tables(model, oracle):
    info = model.info
    assert info["fallback_orders"] == oracle.fallback_orders
    for n in range(1, oracle.order + 1):
        assert sorted(model.ngrams(n)) == sorted(oracle.ngrams(n).items())
        assert len(model.ngrams(n)) == info["ngrams"][n - 1] == len(oracle.ngrams(n))

    assert info["discounts"] == [pytest.approx(amounts) for amounts in oracle.discounts]
    words = sorted(oracle.vocab - set(MARKERS), key=lambda w: (-oracle.counts[w,], w.encode()))
    assert list(model.vocab) == [UNK, BOS, EOS, *words]


def total_probability(model, context, bos):
    before = model.score(context, bos=bos, eos=False)
    texts = [f"{context} {word}" for word in model.vocab if word not in (BOS, EOS)]
    scores = [*model.score_batch(texts, bos=bos, eos=False), model.score(context, bos=bos)]
    return math.fsum(10 ** (score - before) for score in scores)


@given(corpora.logs, corpora.options(), probe_lists)
def test_scores_equal_the_oracle(log, options, probes):
    texts = probes + [text for text, _ in log[:4]]
    assert_same_scores(ngramx.train(log, **options), Oracle(log, **options), texts)


@given(corpora.logs, corpora.options())
def test_ngrams_discounts_and_vocabulary_equal_the_oracle(log, options):
    model = ngramx.train(log, **options)
    assert_same_tables(model, Oracle(log, **options))
    queries, info = count_queries(log, options["tokenizer"]), json.loads(json.dumps(model.info))
    assert (info["queries"], info["distinct_queries"]) == (queries.total(), len(queries))
    assert (model.order, info["tokenizer"]) == (options["order"], options["tokenizer"])


@given(corpora.logs, corpora.options(), probe_lists)
def test_a_count_is_right_or_refused(log, options, probes):
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    whole = Oracle(log, **options | {"prune": None, "max_vocab": None})
    may_have_dropped = any(options["prune"] or []) or options["max_vocab"]
    others = count_ngrams(count_queries(probes, options["tokenizer"]), options["order"])
    for gram in [*whole.counts, *others]:
        try:
            assert model.count(" ".join(gram)) == whole.counts.get(gram, 0)
        except ngramx.UnknownCountError:
            assert may_have_dropped and gram not in oracle.counts


@given(corpora.logs, corpora.options(corpora.smoothed), probe_lists)
def test_every_context_sums_to_one(log, options, probes):
    model = ngramx.train(log, **options)
    contexts = {(), *count_ngrams(count_queries(log + probes, options["tokenizer"]), 6)}
    for context in contexts:
        if context[-1:] != (EOS,):
            bos = context[:1] == (BOS,)
            assert total_probability(model, " ".join(context[bos:]), bos) == pytest.approx(
                1, abs=1e-5
            )


@given(corpora.logs, corpora.options(corpora.smoothed), corpora.logs)
def test_perplexity_equals_the_oracle(log, options, held_out):
    oracle = Oracle(log, **options)
    tokens = [
        (score, oov, count)
        for query, count in count_queries(held_out, options["tokenizer"]).items()
        for _, score, _, oov in oracle.explain(" ".join(query))
    ]

    def log_perplexity(tokens):
        return -sum(score * n for score, _, n in tokens) / sum(n for *_, n in tokens)

    result = ngramx.train(log, **options).perplexity(held_out)
    assert result.tokens == sum(n for *_, n in tokens)
    assert result.oov == sum(n for _, oov, n in tokens if oov)
    assert math.log10(float(result)) == pytest.approx(log_perplexity(tokens), **CLOSE)
    known = [token for token in tokens if not token[1]]
    assert math.log10(result.without_oov) == pytest.approx(log_perplexity(known), **CLOSE)


@pytest.mark.parametrize(
    "options",
    [
        {"order": 1},
        {"order": 2, "prune": [1]},
        {"order": 3, "weights": "once"},
        {"order": 4, "weights": "log", "max_vocab": 100},
        {"order": 5},
        {"order": 6, "prune": [0, 1, 2], "max_vocab": 300},
    ],
    ids=str,
)
def test_a_log_large_enough_for_estimated_discounts(options):
    log = corpora.zipf_log(1, 1000, 1500)
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    assert len(oracle.fallback_orders) < options["order"]
    assert_same_tables(model, oracle)
    assert_same_scores(
        model, oracle, [text for text, _ in log[::30] + corpora.zipf_log(2, 1200, 50)]
    )
    for context in ["", "w0", "w1 w0", "unseen", *(text for text, _ in log[:10])]:
        assert total_probability(model, context, True) == pytest.approx(1, abs=1e-5)


def test_order_32_uses_31_words_of_context():
    rng = random.Random(3)
    stem = rng.choices("abc", k=45)
    log = [" ".join(stem[rng.randrange(8) :] + rng.choices("abc", k=4)) for _ in range(30)]
    model, oracle = ngramx.train(log, 32), Oracle(log, 32)
    assert max(token.length for token in model.explain(log[0])) == 32
    assert_same_tables(model, oracle)
    assert_same_scores(model, oracle, [*log[:3], " ".join(stem * 2)])


def test_the_oracle_gives_a_model_worked_out_on_paper():
    # Continuation counts a: 1, b: 1, </s>: 2 free 2 of 4, shared by a, b, </s> and <unk>.
    a, end = 0.5 / 4 + 0.5 / 4, 1 / 4 + 0.5 / 4
    expected = math.log10((1 / 2 + 1 / 2 * a) * (0.5 / 2 + 1 / 2 * end))
    for model in Oracle(["a", "a b"], 2), ngramx.train(["a", "a b"], 2):
        assert model.score("a") == pytest.approx(expected)


# Long settled characters, so that Python's version of Unicode and the engine's agree.
characters = st.one_of(
    st.characters(max_codepoint=0x7F),
    st.characters(max_codepoint=0x4FF, exclude_categories=["Cn"]),
    st.characters(min_codepoint=0x2000, max_codepoint=0x2183, exclude_categories=["Cn"]),
    st.sampled_from(" \ufeff\u3000\u0301ΣİßЁ𝐀ｱﾞ😀"),
)


@given(st.text(characters, max_size=80), corpora.tokenizers)
def test_tokenizers_equal_the_oracle(text, tokenizer):
    model = ngramx.train(["a"], 1, tokenizer=tokenizer)
    assert tuple(t.word for t in model.explain(text, eos=False)) == tokenize(text, tokenizer)


@given(corpora.logs, corpora.options(), st.randoms(use_true_random=False))
def test_line_order_and_threads_do_not_change_the_file(log, options, rng):
    shuffled = rng.sample(log, len(log))
    assert saved(ngramx.train(log, threads=1, **options)) == saved(
        ngramx.train(shuffled, threads=3, **options)
    )


@pytest.mark.parametrize("weights", ["count", "log", "once"])
def test_a_weight_of_three_is_three_copies(weights):
    log = corpora.zipf_log(4, 200, 300)
    copies = [text for text, count in log for _ in range(count)]
    assert saved(ngramx.train(log, weights=weights)) == saved(ngramx.train(copies, weights=weights))


def test_threads_do_not_change_a_model_of_many_blocks():
    log = corpora.zipf_log(5, 20_000, 60_000)
    expected = saved(ngramx.train(log, threads=1))
    for threads in 2, 7:
        assert saved(ngramx.train(log[::-1], threads=threads)) == expected


def test_counts_near_the_limit_stay_exact():
    model = ngramx.train({"a b": 2**61 + 1, "a c": 1})
    assert (model.count("a"), model.count("a b"), model.count("a c")) == (2**61 + 2, 2**61 + 1, 1)
    expected = Oracle([("a b", 2**61 + 1), ("a c", 1)]).score("a c")
    assert model.score("a c") == pytest.approx(expected, **CLOSE)
