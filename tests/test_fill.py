"""`fill` gives the exact top k, although it looks at few words."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import corpora
import ngramx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import Oracle, assert_is_top, tokenize
from running import python


@given(corpora.logs, corpora.options(), corpora.probes, corpora.probes, st.integers(0, 12))
def test_fill_equals_brute_force_with_the_oracle(log, options, left, right, k):
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    seen = log[0][0].split()
    gaps = [(" ".join(seen[:at]), " ".join(seen[at + 1 :])) for at in range(len(seen))]
    for before, after in [(left, right), *gaps]:
        fills = model.fill(f"{before} * {after}", k)
        assert_is_top(fills, oracle.fill(before, after), k, 2e-5, by="word")
        for fill in fills:
            completed = tokenize(f"{before} {fill.word} {after}", options["tokenizer"])
            assert (fill.text, fill.words) == (" ".join(completed), (fill.word,))


def gaps_in(log, rng, queries):
    """Every position of queries as seen, with an unknown word, shuffled, and joined."""
    for text, _ in log[:3] + rng.sample(log, queries):
        seen = text.split()
        unknown = seen.copy()
        unknown[rng.randrange(len(seen))] = "unseen"
        for words in seen, unknown, rng.sample(seen, len(seen)), seen + log[0][0].split():
            for at in range(len(words)):
                yield " ".join(words[:at]), " ".join(words[at + 1 :])
    for word in "", "w0", "w1", "w20", "unseen", "<unk>":
        yield from [(word, ""), ("", word), (word, "w0"), ("w0", word)]


@pytest.mark.parametrize(
    ("seed", "vocabulary", "size", "options"),
    [
        (1, 300, 2000, {"order": 1}),
        (2, 3000, 8000, {"order": 2}),
        (3, 300, 20_000, {"order": 3}),
        (4, 3000, 8000, {"order": 5}),
        (5, 1000, 8000, {"order": 32, "weights": "once"}),
        (6, 2000, 8000, {"order": 3, "prune": [0, 1, 3]}),
        (7, 1000, 15_000, {"order": 5, "prune": [0, 0, 1, 2]}),
        (8, 3000, 8000, {"order": 4, "prune": [2], "weights": "log"}),
        (9, 3000, 8000, {"order": 6, "max_vocab": 400}),
    ],
    ids=str,
)
def test_fill_equals_brute_force_over_a_large_vocabulary(seed, vocabulary, size, options):
    log = corpora.zipf_log(seed, vocabulary, size)
    model = ngramx.train(log, **options)
    words = model.vocab[3:]
    for left, right in gaps_in(log, random.Random(seed), 10):
        scores = model.score_batch([f"{left} {word} {right}" for word in words], threads=1)
        scores = dict(zip(words, scores.tolist(), strict=True))
        for k in 1, 3, 10, 100:
            assert_is_top(model.fill(f"{left} * {right}", k), scores, k, 1e-6, by="word")


def test_a_k_beyond_the_vocabulary_gives_every_word_but_the_markers():
    model = ngramx.train([*corpora.zipf_log(1, 500, 1000), ("w0 <unk> w1", 1000)])
    assert sorted(fill.word for fill in model.fill("w0 * w1", 10**12)) == sorted(model.vocab[3:])


def test_the_right_side_can_lift_the_rarest_word():
    log = {f"buy common{n} now": 20 for n in range(500)} | {"old rare stamps album": 1}
    assert ngramx.train(log).fill("buy * stamps album", 1)[0].word == "rare"


def test_ties_follow_the_vocabulary_whatever_k_is():
    model = ngramx.train([f"buy {n * 7919 % 1000:03} now" for n in range(300)])
    tied = sorted(word for word in model.vocab if word.isdigit())
    for k in 1, 5, 13, 64, 65, 300:
        fills = model.fill("buy * now", k)
        assert len({fill.score for fill in fills}) == 1
        assert [fill.word for fill in fills] == tied[:k]


def test_ties_are_the_same_in_another_process(demo):
    fills = demo.fill("unseen * unseen", 500)
    assert len({fill.score for fill in fills}) < 250
    code = "import ngramx; print(ascii(ngramx.demo().fill('unseen * unseen', 500)))"
    assert python(code).stdout.strip() == ascii(fills)


@pytest.fixture(scope="module")
def patterns(demo):
    return [form.format(ngramx.escape(w)) for w in demo.vocab[3:300] for form in ("{} *", "* {}")]


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_fill_batch_equals_fill(demo, patterns, threads):
    expected = [demo.fill(pattern, 4) for pattern in patterns]
    assert demo.fill_batch(patterns, 4, threads=threads) == expected
    assert demo.fill_batch(iter(patterns), 4, threads=threads) == expected


def test_python_threads_can_share_a_model(demo, patterns):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(demo.fill, patterns)) == list(map(demo.fill, patterns))


def test_fill_batch_keeps_nulls_in_place(demo):
    assert demo.fill_batch([None, "how to *"]) == [None, demo.fill("how to *")]
    assert demo.fill_batch([]) == []


def test_fills_can_be_pickled_and_hashed(demo):
    fills = demo.fill("how to * a tie")
    copies = pickle.loads(pickle.dumps(fills))
    assert copies == fills
    assert len({*copies, *fills}) == len(fills)
