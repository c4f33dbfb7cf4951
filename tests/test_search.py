"""Every form of pattern gives what brute force gives."""

import random

import corpora
import ngramx
import pytest
from corpora import SEARCH_WORDS, patterns, search_logs
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import (
    Oracle,
    assert_are_shares,
    assert_is_top,
    check_large_patterns,
    check_pattern,
    texts_of,
)


@settings(max_examples=settings().max_examples * 4)
@given(search_logs, corpora.options(), patterns, st.booleans(), st.booleans(), st.integers(1, 30))
def test_any_pattern_equals_brute_force(log, options, items, bos, eos, k):
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    pattern, scores, _ = check_pattern(model, oracle, items, bos, eos, k)
    assert_is_top(model.fill(pattern, k, beam=1000), scores, k)


@pytest.mark.parametrize(
    ("vocabulary", "forms", "options"),
    [
        (90, ["*", "*"], {"order": 2}),
        (90, ["*", "*"], {"order": 3}),
        (120, ["*", "*"], {"order": 5}),
        (90, ["*", "*"], {"order": 5, "prune": [0, 1, 2]}),
        (90, ["*", "*"], {"order": 4, "smoothing": "stupid-backoff"}),
        (90, ["*", "*"], {"order": 4, "smoothing": "witten-bell"}),
        (90, ["*", "*"], {"order": 3, "smoothing": "mle"}),
        (20, ["*", "*", "*"], {"order": 5}),
        (20, ["*{1,3}"], {"order": 4}),
        (300, ["*", "w1*|*77"], {"order": 5, "max_vocab": 100}),
        (300, ["*", "w2|w30|w7", "w29*"], {"order": 32}),
    ],
    ids=str,
)
def test_several_gaps_equal_brute_force_over_a_large_vocabulary(vocabulary, forms, options):
    log = corpora.zipf_log(vocabulary, vocabulary, 1500)
    check_large_patterns(ngramx.train(log, **options), log, forms, random.Random(1), 25)


@pytest.mark.parametrize("form", ["*", "w1*", "w17*", "*7", "*17*", "w*2*0", "w2|w30|w700"])
@pytest.mark.parametrize(
    ("options", "threshold"),
    [
        ({"order": 2}, None),
        ({"order": 5}, None),
        ({"order": 5, "prune": [0, 1, 2], "max_vocab": 900}, None),
        ({"order": 3, "smoothing": "mle"}, None),
        ({"order": 4}, 1e-5),
    ],
    ids=str,
)
def test_one_gap_equals_brute_force_over_a_large_vocabulary(form, options, threshold):
    """The sets are sparse and dense, and the lists are long enough for their sums to be kept."""
    log = corpora.zipf_log(1, 3000, 8000)
    model = ngramx.train(log, **options)
    model = model.prune(threshold) if threshold else model
    check_large_patterns(model, log, [form], random.Random(1), 40)


@pytest.mark.parametrize("options", [{"order": 3}, {"order": 5, "prune": [1, 1, 2]}], ids=str)
def test_an_open_left_edge_equals_the_oracle_over_a_large_vocabulary(options):
    log = corpora.zipf_log(5, 40, 1000)
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    for pattern in "* w3", "w0 *", "* *", "w0 * w1 *", "* * w25", "w1 w0 * w2", "w3* * w0":
        texts = texts_of(pattern.split(), model.vocab[3:])
        scores = {text: oracle.score_words(text.split(), bos=False, eos=False) for text in texts}
        fills = model.fill(f"... {pattern} ...", 20, probabilities=True)
        assert_is_top(fills, scores, 20)
        assert_are_shares(fills, scores)


def test_an_open_left_edge_counts_uses_and_not_predecessors():
    log = {
        "download without registration": 10**6,
        "free download without sms": 1,
        "mp3 download without sms": 1,
    }
    model = ngramx.train(log)
    [best, second] = model.fill("[... download without * ...]", 2)
    assert (best.word, best.count, second.word, second.count) == ("registration", 10**6, "sms", 2)
    assert max(log, key=lambda text: model.score(text[text.index("down") :], bos=False)).endswith(
        "sms"
    )


def test_words_lists_what_stands_in_every_kind_of_gap(demo):
    [fill] = demo.fill("h*w to|for *{1,2} tie", 1)
    assert (fill.text, fill.words) == ("how to tie a tie", ("how", "to", "tie", "a"))
    assert (fill.word, fill.probability) == ("how to tie a", None)


def test_equal_scores_keep_their_order_whatever_k_is():
    model = ngramx.train([f"buy x{n:02} and y{m}" for n in range(30) for m in range(6)])
    expected = [(f"x{n:02}", f"y{m}") for n in range(30) for m in range(6)]
    for k in 1, 7, 64, 180:
        assert [fill.words for fill in model.fill("buy * and *", k)] == expected[:k]


@pytest.fixture(scope="module")
def flat():
    """Every text is about as likely as any other, so nothing can be ruled out."""
    rng = random.Random(1)
    return ngramx.train(
        " ".join(f"w{rng.randrange(3000)}" for _ in range(9)) for _ in range(20_000)
    )


def test_a_search_past_the_work_limit_offers_a_beam(flat):
    with pytest.raises(ngramx.LimitError, match="beam="):
        flat.fill("*{16}", 10_000)
    fills = flat.fill("*{16}", 5, beam=100)
    assert [len(fill.words) for fill in fills] == [16] * 5
    assert [fill.score for fill in fills] == pytest.approx([flat.score(f.text) for f in fills])


def test_a_beam_keeps_the_work_small_and_has_a_limit_too(flat):
    fills = flat.fill("*{1,4} w1 *{1,4} w2 *{1,4} w3 *{1,4}", 3, beam=100)
    assert [fill.score for fill in fills] == pytest.approx([flat.score(f.text) for f in fills])
    with pytest.raises(ngramx.LimitError, match="narrow it"):
        flat.fill("*{16}", beam=100_000)


def test_an_unknown_choice_competes_as_an_unknown_word(demo):
    known, unknown = demo.fill("download without regestration|registration", probabilities=True)
    assert (known.word, unknown.words) == ("registration", ("regestration",))
    assert unknown.score == pytest.approx(demo.score("download without regestration"))
    assert known.probability + unknown.probability == pytest.approx(1)
    assert (unknown.attested, unknown.count, unknown.evidence[0].left) == (False, 0, None)


def test_a_sum_past_the_work_limit_is_refused(flat):
    with pytest.raises(ngramx.LimitError, match="without probabilities"):
        flat.fill("*{16}", beam=10, probabilities=True)


@pytest.mark.parametrize("beam", [0, -1, 10**6, 1.5])
def test_a_bad_beam_is_refused(demo, beam):
    with pytest.raises(ngramx.OptionError, match="beam"):
        demo.fill("* *", beam=beam)


def test_a_long_pattern_does_not_underflow(demo):
    filler = "how to tie a tie " * 2000
    [fill] = demo.fill(f"download * {filler} download * registration", 1, probabilities=True)
    assert fill.words[1] == "without"
    assert fill.score == pytest.approx(demo.score(fill.text))
    assert 0 < fill.probability < 1


def test_evidence_tells_an_attested_phrase_from_a_guess():
    model = ngramx.train({"red shoes sale": 3, "cheap boots sale": 2, "red hat": 5}, order=3)
    fills = {fill.word: fill for fill in model.fill("red * sale")}
    shoes, boots, hat = fills["shoes"], fills["boots"], fills["hat"]
    assert shoes.evidence == (("shoes", ("<s> red shoes", 3), ("shoes sale </s>", 3)),)
    assert boots.evidence == (("boots", None, ("boots sale </s>", 2)),)
    assert hat.evidence == (("hat", ("<s> red hat", 5), None),)
    assert [fill.attested for fill in (shoes, boots, hat)] == [True, False, False]
    assert not model.fill("unseen words red * sale")[0].attested


@given(search_logs, corpora.options(), patterns)
def test_evidence_and_counts_are_the_oracles(log, options, items):
    items = [item if item in SEARCH_WORDS else "*" for item in items][:4]
    model, oracle = ngramx.train(log, **options), Oracle(log, **options)
    places = [at + 1 for at, item in enumerate(items) if item == "*"]
    for fill in model.fill(" ".join(items)) if places else []:
        line = ("<s>", *fill.text.split(), "</s>")

        def longest(grams):
            seen = [gram for gram in grams if gram in oracle.counts]
            return (" ".join(seen[-1]), oracle.counts[seen[-1]]) if seen else None

        assert list(fill.evidence) == [
            (
                line[at],
                longest(line[start : at + 1] for start in reversed(range(at))),
                longest(line[at : end + 1] for end in range(at + 1, len(line))),
            )
            for at in places
        ]
        is_exact = not options["prune"] and not options["max_vocab"] and len(line) <= model.order
        unseen = [0] if is_exact else [None] if len(line) > model.order else [0, None]
        assert fill.count in ([oracle.counts[line]] if line in oracle.counts else unseen)
