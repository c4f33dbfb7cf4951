"""`mix` and `prune` give ordinary models whose every context sums to 1."""

import math
import random
from pathlib import Path

import corpora
import ngramx
import pytest
from corpora import search_logs
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import (
    BOS,
    EOS,
    UNK,
    BackoffOracle,
    Oracle,
    check_large_patterns,
)
from running import command, read_arpa, saved, write

distributions = st.sampled_from(["kneser-ney", "witten-bell", "mle"])


@st.composite
def members(draw, smoothings=distributions):
    options = draw(corpora.options(smoothings)) | {"tokenizer": "query"}
    return draw(search_logs), options | {"order": min(options["order"], 6)}


def grams_of(model):
    orders = range(1, model.order + 1)
    return {tuple(text.split()) for n in orders for text, _ in model.ngrams(n)}


def assert_sums_to_one(model):
    for gram in grams_of(model):
        bos = gram[0] == BOS
        if gram[-1] != EOS:
            assert model.distribution(" ".join(gram[bos:]), bos=bos).sum() == pytest.approx(
                1, abs=1e-5
            )


def probability(model, gram):
    bos = gram[0] == BOS
    return model.distribution(" ".join(gram[bos:-1]), bos=bos)[model.vocab.index(gram[-1])]


@given(st.lists(st.tuples(members(), st.integers(1, 9)), min_size=1, max_size=3))
def test_a_mix_is_the_weighted_mean_over_the_union(parts):
    assume(any(options["smoothing"] != "mle" for (_, options), _ in parts))
    models = [ngramx.train(log, **options) for (log, options), _ in parts]
    oracles = [Oracle(log, **options) for (log, options), _ in parts]
    weights = [weight / sum(weight for _, weight in parts) for _, weight in parts]
    mixed = ngramx.mix(models, [weight for _, weight in parts])

    def own(oracle, gram):
        context = tuple(w if w in oracle.vocab else UNK for w in gram[-oracle.order : -1])
        return oracle.probability(context, gram[-1]) if gram[-1] in oracle.vocab else 0

    assert grams_of(mixed) == set().union(*map(grams_of, models))
    assert_sums_to_one(mixed)
    entries = read_arpa(mixed)
    for gram in grams_of(mixed) - {(BOS,)}:
        expected = sum(w * own(oracle, gram) for w, oracle in zip(weights, oracles, strict=True))
        # Where the shorter context has nothing left, the n-grams take what would back off.
        if entries.get(gram[:-1], [0, 0])[1] > -6:
            assert probability(mixed, gram) == pytest.approx(expected, rel=1e-3)
    assert mixed.info["mix_weights"] == pytest.approx(weights)


@pytest.fixture(scope="module")
def two_logs():
    first, second = corpora.zipf_log(1, 80, 2000), corpora.zipf_log(2, 60, 2000)
    return first, [(text.replace("w1", "v1"), count) for text, count in second]


@pytest.fixture(scope="module")
def two_models(two_logs):
    return [ngramx.train(log, order) for log, order in zip(two_logs, (4, 3), strict=True)]


def test_a_mix_is_an_ordinary_model(two_logs, two_models):
    mixed = ngramx.mix(two_models, output="mixed.ngx")
    assert saved(mixed) == saved(ngramx.mix(two_models, [2, 2], threads=1))
    for forms in ["*"], ["*", "*"]:
        check_large_patterns(ngramx.load("mixed.ngx"), two_logs[0], forms, random.Random(1), 15)
    with pytest.raises(ngramx.UnknownCountError):
        mixed.count("w0")


def test_a_model_mixed_with_its_own_export_is_unchanged(two_logs, two_models):
    two_models[0].to_arpa("same.arpa")
    mixed = ngramx.mix([ngramx.load("same.arpa"), two_models[0], two_models[1]], [1, 2, 0])
    texts = [text.upper() for text, _ in two_logs[1]]
    assert mixed.score_batch(texts) == pytest.approx(two_models[0].score_batch(texts), abs=1e-3)


def test_tuning_finds_the_weights_of_the_text(two_models):
    held_out = two_models[0].sample(3000, seed=1) + two_models[1].sample(1000, seed=2)
    tuned = ngramx.mix(two_models, tune=held_out)
    first, second = tuned.info["mix_weights"]
    assert 0.6 < first < 0.9
    assert first + second == pytest.approx(1)
    for other in first - 0.15, first + 0.1:
        mixed = ngramx.mix(two_models, [other, 1 - other])
        assert tuned.perplexity(held_out).value < mixed.perplexity(held_out).value


def test_what_cannot_be_mixed_rightly_is_refused(demo):
    stupid = ngramx.train(["a"], smoothing="stupid-backoff")
    verbatim = ngramx.train(["Red shoes"], tokenizer="verbatim")
    verbatim.to_arpa("capitals.arpa")
    for models, options, cause in [
        ([demo, stupid], {}, "do not sum to 1"),
        ([demo, verbatim], {}, "query tokenizer cannot be mixed with one with the verbatim"),
        ([ngramx.load("capitals.arpa"), demo], {}, '"Red", which it would change'),
        ([ngramx.train(["a"], smoothing="mle")], {}, "add a smoothed model"),
        ([], {}, "at least one"),
        (demo, {}, "must be a list"),
        (["a.ngx"], {}, "list of Model"),
        ([demo], {"weights": [1, 2]}, "2 weights for 1"),
        ([demo, demo], {"weights": [2, -1]}, "0 or more"),
        ([demo], {"weights": [math.nan]}, "0 or more"),
        ([demo], {"weights": [0]}, "not all 0"),
        ([demo], {"weights": [1], "tune": ["a"]}, "not both"),
    ]:
        with pytest.raises(ngramx.OptionError, match=cause):
            ngramx.mix(models, **options)


@given(members(corpora.smoothed), st.sampled_from([0, 1e-4, 1e-3, 1e-2, 0.1]))
def test_pruning_keeps_the_rest_as_it_was(member, threshold):
    model = ngramx.train(member[0], **member[1])
    pruned = model.prune(threshold)
    kept = grams_of(pruned)
    assert kept <= grams_of(model) if threshold else kept == grams_of(model)
    assert all(len(gram) == 1 or {gram[1:], gram[:-1]} <= kept for gram in kept)
    assert pruned.vocab == model.vocab
    assert_sums_to_one(pruned)
    for gram in grams_of(model):
        if gram in kept:
            assert pruned.count(" ".join(gram)) == model.count(" ".join(gram))
            assert probability(pruned, gram) == pytest.approx(probability(model, gram), rel=1e-3)
        else:
            with pytest.raises(ngramx.UnknownCountError, match="prun"):
                pruned.count(" ".join(gram))


def relative_entropy(oracle, gram, context_probability):
    """Of dropping one n-gram of the top order, summed over the whole vocabulary."""
    context, words = gram[:-1], oracle.vocab - {BOS}
    old = {word: 10 ** oracle.log_probability(context, word) for word in words}
    lower = {word: 10 ** oracle.log_probability(context[1:], word) for word in words}
    others = {word for word in words if (*context, word) not in oracle.entries} | {gram[-1]}
    backoff = sum(old[word] for word in others) / sum(lower[word] for word in others)
    return context_probability * sum(old[w] * math.log(old[w] / backoff / lower[w]) for w in others)


@pytest.mark.parametrize("has_counts", [True, False])
def test_the_threshold_is_on_the_relative_entropy(has_counts):
    model = ngramx.train(corpora.zipf_log(1, 30, 400), 3)
    oracle = BackoffOracle({g: (*it, 0)[:2] for g, it in read_arpa(model).items()}, 3)

    def likelihood(first, second):
        if has_counts:
            return model.count(f"{first} {second}") / (model.info["words"] + model.info["queries"])
        opening = oracle.log_probability((), EOS if first == BOS else first)
        return 10 ** (opening + oracle.log_probability((first,), second))

    kept = grams_of((model if has_counts else ngramx.load("model.arpa")).prune(2e-4))
    trigrams = [gram for gram in oracle.entries if len(gram) == 3]
    losses = {gram: relative_entropy(oracle, gram, likelihood(*gram[:2])) for gram in trigrams}
    assert 0.1 < sum(gram in kept for gram in trigrams) / len(trigrams) < 0.9
    assert all(
        (gram in kept) == (loss > 2e-4) for gram, loss in losses.items() if abs(loss - 2e-4) > 1e-6
    )


def test_pruning_to_a_size(two_logs, two_models):
    model, text = two_models[0], two_logs[0]
    ngrams, size, perplexities = sum(model.info["ngrams"]), model.info["bytes"], []
    for share in 0.2, 0.5, 0.8:
        assert (
            0.95
            < sum(model.prune(ngrams=int(share * ngrams)).info["ngrams"]) / (share * ngrams)
            <= 1
        )
        pruned = model.prune(size=int(share * size), output="pruned.ngx")
        assert 0.95 < Path("pruned.ngx").stat().st_size / (share * size) <= 1
        perplexities.append(pruned.perplexity(text).value)
    assert perplexities == sorted(perplexities, reverse=True)
    assert model.prune(size="1GB").info["ngrams"] == model.info["ngrams"]
    for forms in ["*"], ["*", "*"]:
        check_large_patterns(model.prune(ngrams=1500), text, forms, random.Random(1), 15)


def test_a_pruned_model_keeps_the_rule_for_open_edges():
    log = {
        "download without registration": 10**6,
        "a download without sms": 1,
        "b download without sms": 1,
    }
    assert (
        ngramx.train(log).prune(1e-12).fill("... download without * ...")[0].word == "registration"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "one of"),
        ({"threshold": 1e-7, "ngrams": 9000}, "one of"),
        ({"threshold": -1}, "0 or more"),
        ({"threshold": math.nan}, "0 or more"),
        ({"ngrams": 10}, "never pruned"),
        ({"size": 1000}, "bytes that the words take"),
        ({"size": "small"}, "such as"),
    ],
    ids=str,
)
def test_a_bad_target_is_refused(demo, options, cause):
    with pytest.raises(ngramx.OptionError, match=cause):
        demo.prune(**options)


@pytest.mark.parametrize("smoothing", ["mle", "stupid-backoff"])
def test_only_a_smoothed_distribution_is_pruned(smoothing):
    with pytest.raises(ngramx.OptionError, match="another smoothing"):
        ngramx.train(["a b"], smoothing=smoothing).prune(0)


def test_the_commands_give_the_same_files(two_models):
    two_models[0].save("a.ngx")
    two_models[1].save("b.ngx")
    write("held.txt", "w0 w1\nv1 w0\nw1 w2")
    assert (
        "weights 0.75, 0.25"
        in command("mix", "a.ngx", "b.ngx", "--weights", "3,1", "-o", "m.ngx").stderr
    )
    assert Path("m.ngx").read_bytes() == saved(ngramx.mix(two_models, [3, 1]))
    command("mix", "a.ngx", "b.ngx", "--tune", "held.txt", "-o", "m.ngx")
    assert Path("m.ngx").read_bytes() == saved(ngramx.mix(two_models, tune="held.txt"))
    command("prune", "a.ngx", "--threshold", "1e-4", "-o", "p.ngx")
    assert Path("p.ngx").read_bytes() == saved(two_models[0].prune(1e-4))
    assert (
        "also an input"
        in command("prune", "a.ngx", "--size", "1MB", "-o", "a.ngx", status=1).stderr
    )
