"""Vectors, against a dense SVD and against logs whose structure is known."""

import json
import random
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import ngramx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ngramx.vectors import Map, embed
from running import command, python

FRAMES = {"cat dog cow pig": "feed pet wash", "car bus van cab": "drive park wash"}
LOG = [
    f"{verb} {noun}"
    for nouns, verbs in FRAMES.items()
    for noun, verb in product(nouns.split(), verbs.split())
]
QUERIES = st.lists(st.sampled_from("abcdefg"), min_size=2, max_size=5).map(" ".join)


@pytest.fixture(scope="module")
def vectors():
    return embed(ngramx.train(LOG), min_count=1)


@settings(max_examples=30)
@given(st.lists(QUERIES, max_size=12))
def test_cosines_equal_those_of_a_dense_svd(log):
    model = ngramx.train([*log, "a b", "c d"], threads=1)
    index = ngramx.ContextIndex(model, measure="cosine")
    left, strengths, _ = np.linalg.svd(index.to_scipy().toarray())
    made = embed(model, min_count=1)
    rows = (left * np.sqrt(strengths))[[index.words.index(word) for word in made.words]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert made.matrix @ made.matrix.T == pytest.approx(rows @ rows.T, abs=0.01)
    for word, row in zip(made.words, rows, strict=True):
        expected = sorted(rows @ row, reverse=True)[1:4]
        assert [cosine for _, cosine in made.nearest(word, 3)] == pytest.approx(expected, abs=0.01)


def test_equal_words_come_in_the_order_of_the_vocabulary(vectors):
    assert [word for word, _ in vectors.nearest("Dog", 3)] == ["cat", "cow", "pig"]
    assert vectors.nearest("dog", 0) == []
    assert len(vectors.nearest("dog", 2**63)) == len(vectors) - 1


def test_an_analogy_changes_one_trait():
    log = [f"{it} {age}{kind}" for age in "xy" for kind in "pqr" for it in (age, kind)]
    made = embed(ngramx.train(log), min_count=1)
    assert made.analogy("xp", "yp", "xq", 1)[0][0] == "yq"
    assert made.analogy("xp", "xr", "yp", 1)[0][0] == "yr"


def test_characters_group_by_where_they_stand():
    draw = random.Random(1).choice
    kinds = ["aeiou", "bcdfg", "01234"]
    log = [
        "".join(draw(kinds[at % 2]) for at in range(6)) + " " + draw(kinds[2]) + draw(kinds[2])
        for _ in range(1000)
    ]
    made = embed(ngramx.train(log, tokenizer="chars"), window=1)
    for kind in kinds:
        assert {word for word, _ in made.nearest(kind[0], 4)} == set(kind[1:])


def test_rare_and_lonely_words_have_no_vector():
    made = embed(ngramx.train({"red car": 5, "blue car": 4, "alone": 9}))
    assert list(made) == ["car", "red"]
    assert "Red" in made and "alone" not in made and "blue" not in made
    for word, cause in ("blue", "under 5 times"), ("alone", "too few contexts"):
        with pytest.raises(ngramx.InputError, match=cause):
            made.nearest(word)
    with pytest.raises(ngramx.InputError, match="min_count"):
        embed(ngramx.train(["red car"]))


def test_a_map_keeps_kinds_together_and_follows_its_seed(vectors):
    words = " ".join(FRAMES).split()
    first, again, other = (vectors.map(words=words, seed=seed) for seed in (1, 1, 2**40))
    assert first.words == words
    assert np.array_equal(first.points, again.points)
    assert not np.array_equal(first.points, other.points)
    distances = np.linalg.norm(first.points[:, None] - first.points, axis=2)
    np.fill_diagonal(distances, np.inf)
    assert list(distances.argmin(axis=1) // 4) == [0] * 4 + [1] * 4
    assert np.isfinite(vectors.map(words=["cat", "dog"]).points).all()


def test_labels_are_never_markup():
    words = ["$\\bad{$", "<b>", "bell\a", "x" * 1000]
    figure = Map(words, np.zeros((4, 2), np.float32)).plot()
    figure.savefig("map.svg")
    assert ElementTree.parse("map.svg").getroot().tag.endswith("svg")
    labels = [text.get_text() for text in figure.axes[0].texts]
    assert labels == ["$\\bad{$", "<b>", "bell\\x07", "x" * 23 + "…"]


def test_bad_options_are_refused(vectors):
    for call in (
        lambda: vectors.map(1),
        lambda: vectors.map(seed=-1),
        lambda: vectors.map(words="cat"),
        lambda: vectors.map(words=3),
        lambda: vectors.nearest("cat", 1.5),
        lambda: embed(ngramx.train(LOG), 0),
        lambda: embed("model.ngx"),
    ):
        with pytest.raises(ngramx.OptionError):
            call()


def test_a_missing_extra_is_named():
    code = "import sys, ngramx; sys.modules['sklearn'] = None; ngramx.vectors.embed(ngramx.demo())"
    assert "ngramx[plot]" in python(code, status=1).stderr


def test_the_command(vectors):
    ngramx.train(LOG, output="log.ngx")
    flags = ["--min-count", 1, "-k", 1, "--json", "-o", "log.vec", "--map", "map.png"]
    done = command("vectors", "log.ngx", "dog", "--analogy", "cat", "car", "dog", *flags)
    near, analogy = map(json.loads, done.stdout.splitlines())
    assert (near["similar"][0]["word"], analogy["similar"][0]["word"]) == ("cat", "bus")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    shape, *rows = map(str.split, Path("log.vec").read_text(encoding="utf-8").splitlines())
    assert tuple(map(int, shape)) == vectors.matrix.shape
    assert [row[0] for row in rows] == vectors.words
    assert np.array([row[1:] for row in rows], float) == pytest.approx(vectors.matrix, abs=1e-5)
    for mistake, cause in (["-o", "log.ngx"], "overwritten"), (["--map", "map.txt"], ".png"):
        assert cause in command("vectors", "log.ngx", *mistake, status=1).stderr
