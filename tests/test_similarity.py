"""Similarity, against sets and dicts that are counted the slow way."""

import json
import math
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import ngramx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ngramx import ContextIndex, similarity
from running import command, write

WORDS = ["a", "b", "c", "d", "é", "7", "1.5", "<unk>"]
QUERIES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join)
LOGS = st.dictionaries(QUERIES, st.integers(1, 4), min_size=1, max_size=10)
OPTIONS = st.fixed_dictionaries(
    {
        "measure": st.sampled_from(["jaccard", "cosine"]),
        "window": st.sampled_from([1, 2, 3, "query"]),
        "min_count": st.sampled_from([0, 1, 3]),
        "min_pair_count": st.sampled_from([0, 1, 3]),
        "lemmas": st.sampled_from([None, {"a": "b"}, {"c": "z", "d": "z"}]),
        "fold_numbers": st.booleans(),
    }
)
PETS = ["cat food", "dog food", "dog leash", "big cat", "big dog"]


def reference(log, measure, window, min_count, min_pair_count, lemmas, fold_numbers):
    """Each word's contexts with their weights, the commonest word first."""

    def fold(word):
        return "<num>" if fold_numbers and word[0].isdigit() else (lemmas or {}).get(word, word)

    counts, pairs = Counter(), Counter()
    for query, weight in log.items():
        words = [(at, fold(word)) for at, word in enumerate(query.split()) if word != "<unk>"]
        for _, word in words:
            counts[word] += weight
        for (i, a), (j, b) in permutations(words, 2):
            if window == "query" or abs(i - j) <= window:
                pairs[a, b] += weight
    ranked = sorted(counts, key=lambda word: (-counts[word], word.encode()))
    rows = {word: {} for word in ranked if counts[word] >= min_count}
    for (a, b), count in pairs.items():
        if a in rows and b in rows and count >= min_pair_count:
            rows[a][b] = count
    if measure == "jaccard":
        return rows
    sums, weighed = {word: sum(row.values()) for word, row in rows.items()}, defaultdict(dict)
    for a, row in rows.items():
        for b, count in row.items():
            if (ratio := count * sum(sums.values()) / (sums[a] * sums[b])) > 1:
                weighed[a][b] = math.log2(ratio)
    return {word: weighed[word] for word in rows}


def score(measure, a, b):
    if not (shared := a.keys() & b.keys()):
        return 0
    if measure == "jaccard":
        return len(shared) / len(a.keys() | b.keys())
    return sum(a[it] * b[it] for it in shared) / math.hypot(*a.values()) / math.hypot(*b.values())


def check(index, rows, measure, k):
    assert list(index.words) == list(rows)
    for word, row in rows.items():
        assert index.contexts(word) == [other for other in rows if other in row]
        scores = {other: index.similarity(word, other) for other in rows}
        assert scores == pytest.approx({it: score(measure, row, rows[it]) for it in rows})
        others = [pair for pair in scores.items() if pair[0] != word and pair[1] > 0]
        assert index.similar(word, k) == sorted(others, key=lambda pair: -pair[1])[:k]


@given(LOGS, OPTIONS, st.integers(0, 8), st.booleans())
def test_the_index_equals_the_reference(log, options, k, from_source):
    source = log if from_source or options["window"] == "query" else None
    index = ContextIndex(ngramx.train(log, order=4, threads=1), source=source, **options)
    check(index, reference(log, **options), options["measure"], k)


@pytest.mark.parametrize("measure", ["jaccard", "cosine"])
def test_many_words_with_short_lists_and_long_ones(measure):
    log = {f"w{i % 150} w{i * i % 149}" + " hub" * (i % 3 == 0): 1 + i % 4 for i in range(400)}
    options = {"window": 1, "min_count": 1, "min_pair_count": 1, "lemmas": None}
    index = ContextIndex(ngramx.train(log), measure=measure, threads=3, **options)
    check(index, reference(log, measure, fold_numbers=False, **options), measure, 3)


def test_a_model_of_more_ngrams_than_are_read_at_once_agrees_with_its_text():
    log = [f"a{i % 300} b{i // 300} c{i % 7}" for i in range(70_000)]
    model = ngramx.train(log, order=3)
    ours, theirs = (ContextIndex(model, measure="cosine", source=it) for it in (None, log))
    assert ours.words == theirs.words
    assert (ours.to_scipy() != theirs.to_scipy()).nnz == 0


def test_cat_and_dog_share_three_of_seven():
    dog, cat = {"fur", "eat", "pet", "play", "ball"}, {"fur", "eat", "pet", "sleep", "mouse"}
    model = ngramx.train([*(f"dog {it}" for it in dog), *(f"{it} cat" for it in cat)])
    assert ngramx.jaccard(dog, cat) == model.similarity("Dog", "cat") == 3 / 7
    assert model.similar("dog") == [("cat", 3 / 7)]
    assert ngramx.jaccard([], set()) == 0


@pytest.mark.parametrize("bad", ["cat", 3, [[]]])
def test_jaccard_takes_only_sets(bad):
    with pytest.raises(ngramx.InputError, match="two sets"):
        ngramx.jaccard({"cat"}, bad)


def imported(model):
    model.to_arpa("model.arpa")
    return ngramx.load("model.arpa")


@pytest.mark.parametrize(
    ("make", "window", "cause"),
    [
        (lambda: ngramx.train(PETS), "query", "order is 5"),
        (lambda: ngramx.train(PETS, order=3), 3, "order is 3.*at most 2"),
        (lambda: ngramx.train(PETS, order=1), None, "order is 1"),
        (lambda: ngramx.train(PETS, prune=[0, 1]), 1, "pruned from order 2"),
        (lambda: ngramx.train(PETS, prune=[0, 0, 1]), 2, "pruned from order 3.*at most 1"),
        (lambda: ngramx.train(PETS, max_vocab=3), 2, "max_vocab"),
        (lambda: ngramx.train(PETS).prune(ngrams=12), 1, "pruning"),
        (lambda: imported(ngramx.train(PETS)), 1, "no counts"),
        (lambda: ngramx.mix([ngramx.train(PETS)] * 2), 1, "no counts"),
    ],
)
def test_where_the_ngrams_do_not_reach_the_source_is_needed(make, window, cause):
    model = make()
    with pytest.raises(ngramx.UnknownCountError, match=cause) as caught:
        model.similar("cat", window=window)
    assert "source=" in str(caught.value)
    assert model.similar("cat", window=window, source=PETS) == [("dog", 2 / 3)]


@pytest.mark.parametrize(
    ("options", "contexts"), [({}, "ab"), ({"order": 2}, "b"), ({"prune": [0, 0, 1]}, "b")]
)
def test_the_default_window_is_two_words_if_the_ngrams_reach(options, contexts):
    assert ContextIndex(ngramx.train(["z a b c"], **options)).contexts("c") == list(contexts)


def test_a_source_is_weighed_as_the_model_was():
    log = {"red car": 100, "red bus": 1, "old bus": 1}
    model = ngramx.train(log, weights="once")
    assert ContextIndex(model, source=log, min_count=2).words == ("bus", "red")


def test_counts_near_the_limit_do_not_overflow():
    log = {"a a a a b": 2**62, "c b": 1, "d b": 1}
    index = ContextIndex(ngramx.train(PETS), source=log, window="query", measure="cosine")
    assert index.similarity("c", "d") == 1
    assert np.isfinite(index.to_scipy().data).all()


def test_a_long_line_is_counted_by_its_different_words_or_refused():
    model = ngramx.train(PETS)
    repeated = ContextIndex(model, source=["a b c " * 100_000], window="query")
    assert repeated.similar("a") == [("b", 1.0), ("c", 1.0)]
    line = [" ".join(f"w{i}" for i in range(50_000))]
    with pytest.raises(ngramx.LimitError, match="50000 different words"):
        ContextIndex(model, source=line, window="query")
    assert ContextIndex(model, source=line, window=1).contexts("w7") == ["w6", "w8"]


@pytest.mark.parametrize(
    ("language", "forms", "lemmas"),
    [
        ("ru", "кошки кошкой купил", "кошка купить"),
        ("en", "cats cities boxes stopped making went", "box cat city go make stop"),
        ("en", "attached doing ordered putting james", "attach do james order put"),
        ("en", "news bus thing is glass", "be bus glass news thing"),
    ],
)
def test_lemmas(language, forms, lemmas):
    index = ContextIndex(ngramx.train([forms]), lemmas=language)
    assert sorted(index.words) == lemmas.split()
    assert all(form in index for form in forms.upper().split())


def test_a_mapping_is_normalised_and_a_lemma_stands_for_itself():
    model = ngramx.train(["founded rome", "found keys"])
    index = ContextIndex(model, lemmas={"Founded": "Found", "found": "find"})
    assert index.contexts("founded") == index.contexts("found") == ["rome"]
    assert index.contexts("find") == ["keys"]


def test_numbers_fold_and_other_words_with_digits_do_not():
    index = ContextIndex(ngramx.train(["2024 3.14 1,000 -5 mp3 4x4"]), fold_numbers=True)
    assert index.words == ("<num>", "4x4", "mp3")
    assert "99" in index and "mp4" not in index and 99 not in index


def test_the_model_keeps_an_index_until_its_input_changes():
    model, log, lemmas = ngramx.train(PETS), list(PETS), {}
    file = write("log.txt", "\n".join(PETS))
    for source in None, log, file, [file], "*.txt", iter(PETS), ngramx.count(PETS):
        first = similarity.cached_index(model, source=source)
        assert similarity.cached_index(model, source=source) is first
    changing = [{"source": log}, {"source": file}, {"lemmas": lemmas}]
    assert [model.similarity("cat", "dog", **it) for it in changing] == [2 / 3] * 3
    log.append("cat leash")
    write(file, "\n".join(log))
    lemmas["leash"] = "food"
    assert [model.similarity("cat", "dog", **it) for it in changing] == [1] * 3


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "dice"},
        {"window": 0},
        {"window": -1},
        {"window": 2**40},
        {"window": True},
        {"window": "line"},
        {"min_count": 1.5},
        {"min_pair_count": -1},
        {"lemmas": "de"},
        {"lemmas": ["cat"]},
        {"lemmas": {"cat": "a b"}},
        {"format": "csv"},
        {"k": -1},
    ],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(ngramx.OptionError):
        ngramx.train(PETS).similar("cat", **options)


@pytest.mark.parametrize(
    ("word", "options", "cause"),
    [
        ("bird", {}, "does not occur"),
        ("<unk>", {}, "does not occur"),
        ("leash", {"min_count": 2}, "under 2 times"),
        ("big cat", {}, "not one word"),
        ("", {}, "not one word"),
        (None, {}, "expected a string"),
        ("\ud800", {}, "surrogate"),
        ("cat", {"source": []}, "no queries"),
    ],
)
def test_bad_input_is_refused(word, options, cause):
    with pytest.raises(ngramx.InputError, match=cause):
        ngramx.train(PETS).similar(word, **options)


def test_the_command():
    ngramx.train(PETS, output="pets.ngx")
    assert command("similar", "pets.ngx", stdin="cat\n").stdout == f"cat\tdog\t{2 / 3}\n"
    write("log.txt", "cats eat a fish\nfish for a dog")
    write("lemmas.json", '{"cats": "cat"}')
    flags = ["--source", Path("log.txt"), "--window", "query", "--lemmas", "lemmas.json", "--json"]
    found = json.loads(command("similar", "pets.ngx", "cat", "--to", "dog", *flags).stdout)
    assert found == {"word": "cat", "similar": [{"word": "dog", "score": 0.5}]}
    assert "--source" in command("similar", "pets.ngx", "cat", "--window", "9", status=1).stderr
