"""`predict`, `distribution`, `sample`, `complete` and `reorder` give what brute force gives."""

import itertools
import math
from collections import Counter

import corpora
import ngramx
import numpy as np
import pytest
from corpora import SEARCH_WORDS, search_logs
from hypothesis import given
from hypothesis import strategies as st
from oracle import (
    BOS,
    MARKERS,
    UNK,
    Oracle,
    assert_are_shares,
    assert_fits,
    assert_is_top,
    check_sampling,
    log10,
)

contexts = st.lists(st.sampled_from([*SEARCH_WORDS * 3, "unseen"]), max_size=5)


def probabilities(oracle, words, bos=True):
    history = (BOS,) * bos + tuple(word if word in oracle.vocab else UNK for word in words)
    history = history[max(0, len(history) + 1 - oracle.order) :]
    return {word: oracle.probability(history, word) for word in oracle.vocab - {BOS}}


@given(search_logs, corpora.options(), contexts, st.booleans(), st.integers(0, 6))
def test_predict_and_distribution_equal_the_oracle(log, options, words, bos, k):
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    expected = probabilities(oracle, words, bos)
    found = model.distribution(" ".join(words), bos=bos)
    np.testing.assert_allclose(found, [expected.get(word, 0) for word in model.vocab], rtol=1e-5)
    scores = {" ".join([*words, w]): log10(p) for w, p in expected.items() if w not in MARKERS}
    fills = model.predict(" ".join(words), k, bos=bos)
    assert_is_top(fills, scores, k)
    if options["smoothing"] == "stupid-backoff":
        assert all(fill.probability is None for fill in fills)
    else:
        assert found.sum() == pytest.approx(1, abs=1e-5)
        assert [f.probability for f in fills] == pytest.approx([10**f.score for f in fills])


@pytest.mark.parametrize("smoothing", corpora.SMOOTHINGS)
def test_predict_is_the_top_of_a_large_distribution(smoothing):
    log = corpora.zipf_log(1, 2000, 6000)
    model = ngramx.train(log, smoothing=smoothing)
    for context in ["", "unseen", *(text.rpartition(" ")[0] for text, _ in log[:60])]:
        with np.errstate(divide="ignore"):
            found = np.log10(model.distribution(context)).tolist()
        scores = {
            f"{context} {w}".strip(): s for w, s in zip(model.vocab[3:], found[3:], strict=True)
        }
        assert_is_top(model.predict(context, 40), scores, 40)
        word = model.vocab[len(context) + 3]
        assert model.explain(f"{context} {word}")[-2].score == pytest.approx(
            found[len(context) + 3]
        )


@pytest.mark.parametrize("temperature", [0.3, 1, 2.5])
@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "mle"])
def test_sampled_words_follow_the_distribution(smoothing, temperature):
    model = ngramx.train(corpora.zipf_log(2, 400, 3000), smoothing=smoothing, weights="once")
    for prefix in "", "w0 w1", "unseen":
        check_sampling(model, prefix, temperature)


def test_sampled_queries_follow_their_scores():
    model = ngramx.train({"a": 4, "a b": 3, "b a b": 5, "b": 1}, order=3, smoothing="mle")
    expected = {text: 10 ** model.score(text) for text in ["a", "a b", "b", "b a b"]}
    assert sum(expected.values()) == pytest.approx(1)
    assert_fits(Counter(model.sample(20_000, seed=3)), expected)


def test_the_fit_test_can_fail():
    with pytest.raises(AssertionError):
        assert_fits(Counter(a=10_400, b=9600), {"a": 0.5, "b": 0.5})


def test_a_seed_gives_the_same_queries_whatever_n_is(demo):
    many = demo.sample(100_000, seed=7)
    assert demo.sample(50, seed=7) == many[:50] != demo.sample(50, seed=8)
    assert demo.sample(100_000, seed=7) == many
    assert demo.sample(50) != demo.sample(50)
    assert all(query and UNK not in query for query in many)


def test_a_tiny_temperature_takes_the_likeliest_word(demo):
    assert set(demo.sample(5, seed=1, prefix="download without", temperature=1e-300)) == {
        "download without registration"
    }


def test_a_model_that_has_only_unknown_words_ends_at_once():
    assert ngramx.train(["<unk>"], smoothing="mle").sample(2, seed=1) == ["", ""]


@pytest.mark.parametrize(
    "option",
    [
        {"temperature": 0},
        {"temperature": math.nan},
        {"temperature": "1"},
        {"seed": -1},
        {"max_words": 0},
    ],
    ids=str,
)
def test_bad_sampling_options_are_refused(demo, option):
    with pytest.raises(ngramx.OptionError, match=next(iter(option))):
        demo.sample(0, **option)


def test_stupid_backoff_is_no_distribution():
    model = ngramx.train(["a b"], smoothing="stupid-backoff")
    for call, argument in (model.sample, 1), (model.perplexity, ["a"]), (model.to_arpa, "a.arpa"):
        with pytest.raises(ngramx.OptionError, match="do not sum to 1"):
            call(argument)


def test_an_unseen_ngram_is_impossible_without_smoothing():
    model = ngramx.train({"a b": 3, "a c": 1}, smoothing="mle")
    assert model.score_batch(["a b", "b a"]).tolist() == [
        pytest.approx(math.log10(0.75)),
        -math.inf,
    ]
    assert model.perplexity(["a b", "b a"])[:2] == (math.inf, math.inf)
    assert model.perplexity([("a b", 1), ("b a", 0)]).value == pytest.approx(0.75 ** (-1 / 3))
    assert model.perplexity(["a unseen"])[:2] == (math.inf, pytest.approx(3 ** (1 / 2)))


def best_completions(oracle, prefix, bar):
    """Every query that starts with the prefix and scores above the bar."""
    words = sorted(oracle.vocab - set(MARKERS))
    *given, partial = prefix.split(" ")
    starts = [word for word in words if word.startswith(partial)] or [partial] * bool(partial)
    waiting, scores = [[*given, word] for word in starts], {}
    while waiting:
        query = waiting.pop()
        if oracle.score_words(query, eos=False) > bar:
            scores[" ".join(query)] = oracle.score_words(query)
            waiting += [[*query, word] for word in words]
    return scores


@given(
    search_logs,
    corpora.options(),
    contexts,
    st.sampled_from(["", "a", "ab", "b", "x"]),
    st.integers(1, 8),
)
def test_complete_equals_brute_force(log, options, words, partial, k):
    options |= {"weights": "log", "smoothing": options["smoothing"].replace("mle", "kneser-ney")}
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    prefix = " ".join([*words[:2], partial])
    fills = model.complete(prefix, k)
    bar = fills[-1].score - 1e-3 if len(fills) == k else -math.inf
    assert_is_top(fills, best_completions(oracle, prefix, bar), k)


def test_complete_finishes_the_word_and_the_query(demo):
    [fill] = demo.complete("Download WI", 1)
    assert (fill.text, fill.word) == ("download without registration", "without registration")
    assert all(fill.text.startswith("how to ") for fill in demo.complete("how to ", 50))
    assert demo.complete("xyzzy", 1)[0].text == "xyzzy"
    assert demo.complete("download wi", beam=100) == demo.complete("download wi")


def test_a_completion_past_the_length_limit_is_refused():
    def one_line(length):
        return ngramx.train([" ".join(f"w{n}" for n in range(length))], smoothing="mle")

    assert len(one_line(900).complete("w0 ")[0].words) == 899
    with pytest.raises(ngramx.LimitError, match="1000 words"):
        one_line(1100).complete("w0 ")


def test_complete_without_smoothing_gives_only_what_was_seen():
    model = ngramx.train({"red shoes": 3, "red shorts sale": 1, "red hat": 9}, smoothing="mle")
    assert [fill.text for fill in model.complete("red sh")] == ["red shoes", "red shorts sale"]


@given(
    search_logs,
    corpora.options(),
    st.lists(st.sampled_from([*SEARCH_WORDS, "x", "y"]), min_size=1, max_size=5),
    st.integers(1, 30),
)
def test_reorder_equals_brute_force(log, options, words, k):
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    scores = {
        " ".join(order): oracle.score_words(order) for order in set(itertools.permutations(words))
    }
    fills = model.reorder(" ".join(words), k)
    assert_is_top(fills, scores, k)
    assert_are_shares(fills, scores)


def test_reorder_is_exact_for_eight_words():
    model, words = ngramx.train(corpora.zipf_log(1, 30, 3000)), [f"w{n}" for n in range(8)]
    texts = list(map(" ".join, itertools.permutations(words)))
    scores = dict(zip(texts, model.score_batch(texts).tolist(), strict=True))
    fills = model.reorder(" ".join(words), 10**9)
    assert_is_top(fills, scores, len(texts))
    assert_are_shares(fills, scores)


def test_reorder_counts_whole_queries_where_it_can():
    model = ngramx.train({"kittens photo": 2, "photo kittens": 7, "my photo kittens now": 1})
    found = [(fill.text, fill.count) for fill in model.reorder("Kittens photo")]
    assert found == [("photo kittens", 7), ("kittens photo", 2)]
    assert model.reorder("now kittens my photo")[0].count is None


@pytest.mark.parametrize("text", ["", "a " * 13])
def test_reorder_refuses_no_words_and_too_many(demo, text):
    with pytest.raises(ngramx.InputError, match="1 to 12 words"):
        demo.reorder(text)
