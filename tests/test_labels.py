"""Tags and concepts, and the patterns that name them."""

import json
from itertools import product

import ngramx
import pytest
from corpora import zipf_log
from hypothesis import given
from hypothesis import strategies as st
from running import command, python, write

WORDS = [f"w{rank}" for rank in range(12)]
TAGS = {"w0": "N,sg", "w1": ["N,pl", "V,sg"], "w2": "V sg", "w3": ["N", "pl"], "W7": {"A", "3rd"}}
KINDS = {
    "N": {"w0", "w1", "w3"},
    "N,sg": {"w0"},
    "sg,V": {"w1", "w2"},
    "A|pl": {"w1", "w3", "w7"},
    "@odd": set(WORDS[1::2]),
    "@odd,N": {"w1", "w3"},
    "N,V": set(),
    "A,3rd": {"w7"},
}
CARS = ["bmw tuning", "bmw price", "audi tuning", "used audi price", "guitar tuning", "gold price"]


@pytest.fixture(scope="module")
def model():
    return ngramx.train(zipf_log(3, 12, 400), 3, tags=TAGS, concepts={"odd": [*WORDS[1::2], "zzz"]})


items = st.sampled_from(
    ["*", "w0", "w4", "w2|w5", *(f"{it}:{kind}" for kind in KINDS for it in ("*", ""))]
)


@given(st.lists(items, min_size=1, max_size=3), st.integers(1, 12))
def test_fills_equal_brute_force(model, parts, k):
    def choices(part):
        return (
            WORDS
            if part == "*"
            else KINDS[part.partition(":")[2]]
            if ":" in part
            else part.split("|")
        )

    shown = [at for at, part in enumerate(parts) if "*" in part or part == "w2|w5"]
    if not shown:
        with pytest.raises(ngramx.PatternError, match="no \\* to fill"):
            model.fill(" ".join(parts))
        return
    best = {}
    for words in product(*map(choices, parts)):
        key = tuple(words[at] for at in shown)
        best[key] = max(best.get(key, -999), model.score(" ".join(words)))
    fills = model.fill(" ".join(parts), k)
    assert [fill.score for fill in fills] == pytest.approx(sorted(best.values(), reverse=True)[:k])
    assert len({fill.words for fill in fills}) == len(fills)
    for fill in fills:
        assert (
            fill.score == pytest.approx(best[fill.words]) == pytest.approx(model.score(fill.text))
        )
        assert [it.word for it in fill.evidence] == list(fill.words)


@pytest.mark.parametrize(
    ("pattern", "message", "position"),
    [
        ("w0 *:NOUN", "no word has the tag.*3rd, A, N, V", 3),
        ("* :@cars", "no concept.*only odd", 2),
        ("*:@3", "no induced classes", 0),
        ("w0 *:N,", "expected a tag", 7),
        ("*:", "expected a tag", 2),
    ],
)
def test_a_wrong_kind_says_what_there_is(model, pattern, message, position):
    with pytest.raises(ngramx.PatternError, match=message) as caught:
        model.fill(pattern)
    assert caught.value.position == position


def test_russian_tags_need_no_tagger_to_load():
    log = [
        "фильм скачать торрент",
        "быстро качать торрент",
        "инструкция по сборке",
        "инструкция для детей",
    ]
    ngramx.train(log, language="ru", generalize=True, output="m.ngx")
    code = """
import sys, ngramx
sys.modules["pymorphy3"] = None
model = ngramx.load("m.ngx")
for pattern in "[:NOUN,nomn * торрент]", "[инструкция * :NOUN,datv]", "быстро *:INFN торрент":
    best = model.fill(pattern)[0]
    print(best.word, "-", best.text)
try:
    ngramx.train(["а"], language="ru")
except ImportError as error:
    print(error)
"""
    *fills, error = python(code).stdout.splitlines()
    assert fills == [
        "скачать - фильм скачать торрент",
        "по - инструкция по сборке",
        "качать - быстро качать торрент",
    ]
    assert "ngramx[ru]" in error


def test_english_tags_and_the_users_over_them():
    model = ngramx.train(
        ["cats eat quickly in london", "walk it"], language="en", tags={"it": "MINE"}
    )
    assert {fill.word for fill in model.fill("*:VERB")} == {"eat", "walk"}
    assert [model.fill(f"*:{kind}")[0].word for kind in ("NOUN,plur", "PROPN", "ADV")] == [
        "cats",
        "london",
        "quickly",
    ]
    assert model.tags("It") == ["MINE"] and model.tags("xyzzy") == []


def test_tags_become_context():
    log = [f"{a} {b}{n}" for a, b in (("buy", "thing"), ("to", "verb")) for n in range(300)]
    log += ["thingx", "verbx", *(f"z{n}" for n in range(10))]
    tags = {word: word[:4].upper() for line in log for word in line.split()}
    model = ngramx.train(log, generalize=["tags"], tags=tags)
    assert model.score("buy thingx") > model.score("buy verbx") + 1
    assert model.score("to verbx") > model.score("to thingx") + 1


@pytest.mark.parametrize(
    ("patterns", "least", "words"),
    [
        (["[* tuning]", "[* price]"], 1, {"bmw"}),
        (["[* tuning]", "... * price"], 1, {"bmw", "audi"}),
        (["[* tuning]"], 2, {"bmw"}),
        (["used * ..."], 1, {"audi"}),
        (["* xyzzy"], 1, set()),
    ],
)
def test_a_concept_by_its_contexts(patterns, least, words):
    cars = {"cars": ngramx.Contexts(*patterns, min_count=least)}
    log = [*CARS, "bmw tuning"]
    for model in ngramx.train(log, concepts=cars), ngramx.train(log).with_concepts(cars):
        assert set(model.concepts["cars"]) == {fill.word for fill in model.fill("*:@cars")} == words


def test_concepts_are_added_replaced_and_saved():
    model = ngramx.train(
        [*CARS, "knocking in bmw", "knocking on door"], concepts={"cars": ["gold"], "b": ["door"]}
    )
    model.with_concepts({"cars": ["BMW", "audi"], "a": []}, output="m.ngx")
    loaded = ngramx.load("m.ngx")
    assert loaded.concepts == {"a": (), "b": ("door",), "cars": ("bmw", "audi")}
    best = loaded.fill("[knocking * :@cars]")[0]
    assert (best.words, best.text) == (("in",), "knocking in bmw")
    with pytest.raises(ngramx.OptionError, match="plain"):
        loaded.to_arpa("m.arpa")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"concepts": {"my cars": ["a"]}}, "name"),
        ({"concepts": {"cars": "bmw"}}, "list of strings"),
        ({"concepts": {"cars": ["land rover"]}}, "not one word"),
        ({"concepts": {"cars": ngramx.Contexts("* * price")}}, "one \\*"),
        ({"concepts": {"cars": ngramx.Contexts("a b c d * price")}}, "order is 5"),
        ({"tags": {"a": "@st"}}, "starts with a letter"),
        ({"tags": ["a"]}, "mapping"),
        ({"language": "fr"}, "pass tags"),
    ],
)
def test_mistakes_show_before_the_source_is_counted(options, message):
    with pytest.raises(ngramx.OptionError, match=message):
        ngramx.train(write("log.txt", b"bad \xff bytes"), **options)


def test_the_command_line():
    write("log.txt", "\n".join(CARS))
    write("tags.json", "\ufeff" + json.dumps({"gold": "METAL"}))
    write("cars.json", json.dumps({"cars": {"contexts": ["* tuning", "* price"]}}))
    write("more.json", json.dumps({"music": ["guitar"]}))
    command("train", "log.txt", "--tags", "tags.json", "--concepts", "cars.json", "-o", "m.ngx")
    command("convert", "m.ngx", "--concepts", "more.json", "-o", "n.ngx")
    assert command("classes", "n.ngx").stdout == "cars\tbmw\nmusic\tguitar\n"
    assert command("fill", "n.ngx", ":METAL *", "-k", 1).stdout.split("\t")[1] == "price"
    assert (
        "not JSON"
        in command("train", "log.txt", "--tags", "log.txt", "-o", "m.ngx", status=1).stderr
    )
