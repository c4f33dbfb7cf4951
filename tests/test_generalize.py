"""A generalised model is a distribution, agrees with itself, and beats its own n-grams."""

import math
import pickle
import random
from collections import Counter
from itertools import permutations

import corpora
import ngramx
import ngramx.kenlm
import numpy as np
import pytest
from hypothesis import given, settings
from oracle import assert_are_shares, check_sampling
from running import command, saved, write

LOG = corpora.topical_log(1, 4500)
TRAIN, HELD_OUT = LOG[:4000], LOG[4000:]
CONTEXTS = ["", "cue1x0", "cue1x0 a b", "xyzzy of", "c d item3x1", " ".join(["f place0"] * 9)]


@pytest.fixture(scope="module")
def model():
    return ngramx.train(TRAIN, generalize=True)


@pytest.fixture(scope="module")
def plain():
    return ngramx.train(TRAIN)


def test_it_beats_the_ngrams_on_new_queries(model, plain):
    gain = ngramx.compare(plain, model, HELD_OUT).gain
    assert gain.top10 > gain.top10_band and gain.mrr > gain.mrr_band
    assert model.perplexity(HELD_OUT).value < 0.9 * plain.perplexity(HELD_OUT).value


def test_it_loses_nothing_on_seen_queries(model, plain):
    gain = ngramx.compare(plain, model, TRAIN[:1000]).gain
    assert gain.top1 > -gain.top1_band


def test_an_open_edge_still_goes_by_raw_counts():
    log = [*TRAIN[:500], *(f"{word} download without sms" for word in "abcdefgh")]
    model = ngramx.train([*log, ("download without registration", 10**6)], generalize=True)
    assert model.fill("... download without * ...")[0].word == "registration"
    assert model.info["generalization"]["sample_queries"] == model.info["distinct_queries"]


def test_the_ngrams_are_untouched(model, plain):
    assert saved(model.plain()) == saved(plain)
    for pattern in "cue1x0 a b *", "* * place0", "... * of place3":
        assert model.fill(pattern, generalize=False) == plain.fill(pattern)
        assert model.fill_batch([pattern], generalize=False) == [plain.fill(pattern)]


def test_the_file_does_not_depend_on_line_order_or_threads(model):
    assert saved(ngramx.train(TRAIN[::-1], generalize=True, threads=1)) == saved(model)


def test_it_is_all_in_the_file(model):
    model.save("m.ngx")
    for copy in (
        ngramx.load("m.ngx"),
        ngramx.load("m.ngx", lazy=True),
        pickle.loads(pickle.dumps(model)),
    ):
        assert copy.fill("cue1x0 a b *") == model.fill("cue1x0 a b *")
        assert list(copy.classes) == list(model.classes)


def check_next_word(model, context, bos):
    probabilities, words = model.distribution(context, bos=bos), list(model.vocab)
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    scores = model.score_batch([f"{context} {word}" for word in words[3:]], bos=bos, eos=False)
    before = model.score(context, bos=bos, eos=False)
    assert 10 ** (scores - before) == pytest.approx(probabilities[3:], rel=1e-6)
    assert 10 ** (model.score(context, bos=bos) - before) == pytest.approx(probabilities[2])
    for k in 1, 10:
        best = sorted(probabilities[3:], reverse=True)[:k]
        assert [fill.probability for fill in model.predict(context, k, bos=bos)] == pytest.approx(
            best
        )


@pytest.mark.parametrize("bos", [True, False])
@pytest.mark.parametrize("context", CONTEXTS)
def test_score_distribution_and_predict_agree(model, context, bos):
    check_next_word(model, context, bos)


@settings(max_examples=30)
@given(corpora.logs, corpora.options(corpora.smoothed))
def test_any_tiny_log_gives_a_distribution(log, options):
    model = ngramx.train(log, generalize=True, tags={"a": "X", "b": "Y"}, **options)
    for context in "", "a b", "unseen":
        check_next_word(model, context, True)
    for fill in model.fill("a * b"):
        assert fill.score == pytest.approx(model.score(fill.text))


@pytest.mark.parametrize(
    "pattern",
    [
        "cue1x0 a b *",
        "xyzzy * of place0",
        "* of *",
        "c *{1,2} cue2x0",
        "f place1|zzz",
        "... b item*",
        "f * ...",
    ],
)
def test_a_fills_score_is_that_of_its_text(model, pattern):
    fills, edges = model.fill(pattern, 150), {"bos": pattern[0] != ".", "eos": pattern[-1] != "."}
    assert len({fill.text for fill in fills}) == len(fills) >= 2
    assert [fill.score for fill in fills] == pytest.approx(
        [model.score(f.text, **edges) for f in fills]
    )
    assert model.fill(pattern, 2) == fills[:2]


def test_every_word_can_be_reached_and_probabilities_sum_to_one(model):
    fills = model.fill("f *", 10**6, probabilities=True)
    assert sorted(fill.word for fill in fills) == sorted(model.vocab[3:])
    assert sum(fill.probability for fill in fills) == pytest.approx(1)
    with pytest.raises(ngramx.LimitError, match="generalize=False"):
        model.fill("* *", probabilities=True)


@pytest.mark.parametrize(
    "pattern",
    ["*", "... * of place1", "cue1x0 a b item1* ...", "f place0 " * 6 + "* a b " + "c d " * 4],
)
def test_probabilities_are_shares_of_every_texts_score(model, pattern):
    fills = model.fill(pattern, 10**6, probabilities=True)
    edges = {"bos": not pattern.startswith("..."), "eos": not pattern.endswith("...")}
    assert_are_shares(fills, {fill.text: model.score(fill.text, **edges) for fill in fills})


def test_complete_and_reorder_use_the_mixture(model):
    fills = model.complete("cue1x0 a")
    scores = [model.score(fill.text) for fill in fills]
    assert [fill.score for fill in fills] == pytest.approx(sorted(scores, reverse=True))
    orders = model.score_batch(list(map(" ".join, permutations(["item1x1", "of", "place2", "f"]))))
    best = model.reorder("item1x1 of place2 f", 3)
    assert [fill.score for fill in best] == pytest.approx(sorted(orders)[::-1][:3])
    assert best[0].probability == pytest.approx(10 ** orders.max() / (10**orders).sum())


@pytest.mark.parametrize("temperature", [1.0, 0.7, 1.5, 4.0])
def test_samples_follow_the_mixture(model, temperature):
    n, expected = 20_000, model.distribution("cue1x39 a b") ** (1 / temperature)
    expected[0] = 0
    expected *= n / expected.sum()
    queries = model.sample(n, seed=1, prefix="cue1x39 a b", max_words=1, temperature=temperature)
    drawn = Counter([*query.split(), "</s>"][3] for query in queries)
    found = np.array([drawn[word] for word in model.vocab])
    assert (abs(found - expected) <= 5 * np.sqrt(expected) + 3).all()
    check_sampling(model, "", temperature)


def test_classes_are_the_kinds_of_word(model):
    classes = model.classes
    kinds = [Counter(word[:3] for word in words) for words in classes]
    assert sum(max(kind.values()) for kind in kinds) > 0.9 * sum(map(len, classes))
    assert "place0" in classes[classes.of("Place0")] and classes.of("xyzzy") is None
    assert len(classes.level("coarse")) < len(classes) < len(classes.level("fine"))
    number = classes.of("place7")
    assert {fill.word for fill in model.fill(f"f *:@{number}", 1000)} == set(classes[number])


def test_a_distant_word_decides():
    """Each opening has a film and a rarer book, and no query has "read" before an opening."""
    rng, log = random.Random(1), []
    for n in range(150):
        log += [f"start{n} and film{n}"] * 2 + [f"start{n} and book{n}"]
        for kind, cues in ("film", ["watch", "hd"]), ("book", ["read", "epub"]):
            for cue in cues * 2:
                log.append(f"{kind}{n} x{rng.randrange(30)} {cue}")
                log.append(f"{cue} x{rng.randrange(30)} {kind}{n}")
            log.append(f"start{n} and {kind}{n} x{rng.randrange(30)} {rng.choice(cues)}")
    model = ngramx.train(log, generalize=True)

    def books(pattern, **options):
        best = (model.fill(pattern.format(n), **options)[0].word for n in range(150))
        return sum(word == f"book{n}" for n, word in enumerate(best))

    assert books("read the new start{} and *") > 120
    assert books("watch the new start{} and *") < 30
    assert books("read the new start{} and *", generalize=False) < 75


def test_an_export_keeps_popular_phrases_on_top_and_predicts_new_ones():
    rng = random.Random(1)
    export = {query: int(20 * rng.paretovariate(0.8)) for query in TRAIN[:1500]} | {
        "f place39": 10**6
    }
    model = ngramx.train(export, generalize=True)
    counted, once = (
        ngramx.train(export, weights=it).perplexity(HELD_OUT).value for it in ("count", "once")
    )
    assert model.perplexity(HELD_OUT).value < once + (counted - once) / 4
    assert model.fill("f *")[0].word == model.fill("... f * ...")[0].word == "place39"


@pytest.mark.parametrize("options", [{"max_vocab": 100}, {"prune": [9]}])
def test_cut_words_do_not_make_junk_likely(options):
    model = ngramx.train(TRAIN[:1000], generalize=["classes"], **options)
    probabilities = model.distribution("a b")
    assert probabilities[0] <= probabilities[3:].min()


def test_pruning_hides_a_rare_pair_from_the_templates_too():
    def lift(**options):
        log = [
            *TRAIN[:500],
            "secret a b diagnosis",
            *(f"{w} {n}" for w in ("secret", "diagnosis") for n in "cdef"),
        ]
        model = ngramx.train(log, generalize=["cooccurrence", "skips"], **options)
        rank = lambda pattern: [f.word for f in model.fill(pattern, 1000)].index("diagnosis")  # noqa: E731
        return rank("xyzzy plugh plugh *") - rank("secret plugh plugh *")

    assert lift() > 0 == lift(prune=[0, 1])


def test_nothing_drops_the_classes_silently(model):
    model.save("m.ngx")
    for lose in (
        lambda: model.to_arpa("m.arpa"),
        lambda: model.prune(1e-6),
        lambda: ngramx.mix([model, model]),
    ):
        with pytest.raises(ngramx.OptionError, match=r"plain\(\)"):
            lose()
    with pytest.raises(OSError, match=r"plain\(\)"):
        ngramx.kenlm.Model("m.ngx")
    command("convert", "m.ngx", "-o", "m.arpa", status=1)
    command("convert", "m.ngx", "-o", "m.arpa", "--no-generalize")
    assert math.isclose(
        ngramx.load("m.arpa").score("f place0"), model.plain().score("f place0"), rel_tol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generalize": True, "smoothing": "mle"}, "kneser-ney"),
        ({"generalize": True, "memory": "100MB"}, "256MB"),
        ({"generalize": ["colours"]}, "cooccurrence"),
        ({"generalize": "classes"}, "list"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ngramx.OptionError, match=message):
        ngramx.train(["a"], **options)


def test_the_command_line(model):
    command("train", write("log.txt", "\n".join(TRAIN)), "--generalize", "-o", "m.ngx")
    assert command("classes", "m.ngx").stdout.splitlines()[3] == "3\t" + " ".join(model.classes[3])
    for flags, generalize in ([], True), (["--no-generalize"], False):
        words = [
            line.split("\t")[1]
            for line in command("fill", "m.ngx", "cue1x9 a b *", *flags).stdout.splitlines()
        ]
        assert words == [fill.word for fill in model.fill("cue1x9 a b *", generalize=generalize)]
