"""Grammars and frame classes, against the code and a parser written plainly."""

import itertools
import json
import lzma
import math
import random
from collections import Counter
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ngramx import InputError, LimitError, OptionError
from ngramx.grammar import Tree, classes, induce, verb_frames
from ngramx.grammar.treebank import listed_frames
from running import command, write

NOUNS, VERBS = (
    ["owls", "bees", "cats", "eels"],
    [["nap", "sing"], ["chase", "see"], ["say", "fear"]],
)


def sentence(rng):
    kind = rng.randrange(3)
    rest = [sentence(rng)] if kind == 2 else rng.sample(NOUNS, kind)
    return " ".join([rng.choice(NOUNS), rng.choice(VERBS[kind]), *rest])


def sentences(n, seed=1):
    rng = random.Random(seed)
    return [sentence(rng) for _ in range(n)]


def plain_bits(rules):
    """The two parts, from counts by (left, *right)."""

    def g(n):
        return 2 * math.floor(math.log2(n)) + 1

    symbols = Counter(symbol for rule in rules for symbol in (*rule, None)[:3])
    uses = {left: sum(c for rule, c in rules.items() if rule[0] == left) for left, *_ in rules}
    grammar = g(len(uses)) + sum(map(g, rules.values()))
    grammar += sum(g(f + 1) + f * math.log2(3 * len(rules) / f) for f in symbols.values())
    return grammar, sum(c * math.log2(uses[rule[0]] / c) for rule, c in rules.items())


def counted(grammar):
    return {(rule.left, *rule.right): rule.uses for rule in grammar.rules}


def flat_rules(texts):
    rules = Counter()
    for words in map(str.split, texts):
        rules.update([("S", "X", "S")] * (len(words) - 1) + [("S", "X")])
        rules.update(("X", word) for word in words)
    return rules


def price(rules, rule):
    return math.log2(sum(c for it, c in rules.items() if it[0] == rule[0]) / rules[rule])


def cheapest(rules, words):
    """The bits of the best derivation, found from the top down."""

    @cache
    def derive(symbol, span, above=()):
        options = [0 if span == (symbol,) else math.inf]
        for rule in (rule for rule in rules if rule[0] == symbol not in above):
            if len(rule) == 2:
                below = [derive(rule[1], span, (*above, symbol))]
            else:
                cuts = range(1, len(span))
                below = [derive(rule[1], span[:at]) + derive(rule[2], span[at:]) for at in cuts]
            options += [price(rules, rule) + bits for bits in below]
        return min(options)

    return derive("S", tuple(words))


def tree_bits(rules, tree):
    rule = (tree.label, *(getattr(child, "label", child) for child in tree.children))
    subtrees = (child for child in tree.children if isinstance(child, Tree))
    return price(rules, rule) + sum(tree_bits(rules, child) for child in subtrees)


@pytest.fixture(scope="module")
def animals():
    return induce(sentences(40))


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_grammar_that_made_the_sentences(seed):
    grammar = induce(sentences(40), seed=seed)
    assert all(map(grammar.accepts, sentences(50, seed=2)))
    assert grammar.accepts("Owls say bees fear cats say eels chase owls")
    for wrong in "owls nap bees", "owls chase", "nap owls", "owls say", "yaks nap", "":
        assert not grammar.accepts(wrong)
        assert grammar.parse(wrong) is None


@pytest.mark.parametrize("seed", range(5))
def test_bits_and_parses_equal_the_plain_ones(seed):
    rng = random.Random(seed)
    log = {" ".join(rng.choices("abc", k=rng.randint(1, 5))): rng.randint(1, 60) for _ in range(7)}
    grammar, texts = induce(log, seed=seed), list(Counter(log).elements())
    rules = counted(grammar)
    assert (grammar.grammar_bits, grammar.data_bits) == pytest.approx(plain_bits(rules))
    assert grammar.flat_bits == pytest.approx(sum(plain_bits(flat_rules(texts))))
    assert grammar.bits == pytest.approx(sum(plain_bits(rules)))
    assert grammar.bits < grammar.flat_bits
    assert all(map(grammar.accepts, log))
    used = Counter({it: sum(c for rule, c in rules.items() if rule[1] == it) for it in "abc"})
    assert used == Counter(" ".join(texts).split())
    for words in (it for n in range(1, 6) for it in itertools.product("abc", repeat=n)):
        tree = grammar.parse(" ".join(words))
        found = tree_bits(rules, tree) if tree else math.inf
        assert found == pytest.approx(cheapest(rules, words))
        assert tree is None or tree.words == words


def test_neither_order_nor_threads_change_the_grammar(animals):
    again = induce(reversed(sentences(40)), threads=1)
    assert not again.timed_out
    assert (again.rules, again.bits) == (animals.rules, animals.bits)


def test_coverage_equals_the_plain_one(animals):
    good, flat = sentences(20, seed=3), flat_rules(sentences(40))
    found = animals.coverage([*good, "nap owls", "nap owls", "yaks nap", "owls " * 65])
    assert (found.sentences, found.parsed, found.share, found.too_long) == (23, 20, 20 / 23, 1)
    words = len(" ".join(good).split())
    for rules, bits in (counted(animals), found.bits_per_word), (flat, found.flat_bits_per_word):
        assert bits == pytest.approx(sum(cheapest(rules, it.split()) for it in good) / words)
    assert found.shuffled_share < found.share
    assert animals.coverage(["yaks"]).bits_per_word is None


def test_classes_stand_for_their_words_and_all_others_share_one():
    grammar = induce(sentences(40), classes=[[*verbs, f"X{at}"] for at, verbs in enumerate(VERBS)])
    assert grammar.parse("yaks x2 gnus x0").words == ("yaks", "x2", "gnus", "x0")
    assert not grammar.accepts("yaks x0 gnus")
    assert not grammar.accepts("")
    terminals = {rule.right[0]: rule.words for rule in grammar.rules if rule.words is not None}
    assert terminals["{other words}"] == ()
    assert terminals["{nap sing X0}"] == ("nap", "sing", "X0")


def test_many_words_get_classes_unless_refused():
    log = [f"{verb} item{n}" for n in range(210) for verb in ("buy", "sell", "fix", "rent", "hire")]
    grammar = induce(log, sample=100)
    assert grammar.classes
    assert grammar.accepts("buy item7")
    assert not grammar.accepts("item7 buy")
    assert grammar.bits < grammar.flat_bits
    assert induce(log, sample=64, classes=False).classes is None
    assert induce(["a"], classes=[]).classes is None


def test_a_large_source_is_sampled_and_says_so():
    log = [*sentences(200), "owls " * 65]
    grammar = induce(log, sample=64)
    assert grammar.too_long == 1
    assert 0 < grammar.left_out == 200 - grammar.sentences
    assert induce(reversed(log), sample=64).rules == grammar.rules


def test_a_search_with_no_time_says_so():
    for found in induce(sentences(40), seconds=1e-9), classes(frame_pairs(), seconds=1e-9):
        assert found.timed_out
        assert found.bits == found.flat_bits


def test_a_picture_is_well_formed_whatever_the_words():
    text = '<script> a&b "\x01" 東京'
    picture = ElementTree.fromstring(induce([text]).parse(text)._repr_svg_())
    assert {node.tag.split("}")[1] for node in picture.iter()} == {"svg", "title", "path", "text"}
    leaves = [node for node in picture if node.get("font-weight")]
    assert [node.text for node in leaves] == text.replace("\x01", "\ufffd").split()
    places = [0, *(float(node.get("x")) for node in leaves), float(picture.get("width"))]
    assert places == sorted(set(places))


def frame_pairs():
    rng, frames = random.Random(0), ["", "clause", "infinitive", "object"]
    shares = {"say": [2, 8, 0, 1], "try": [1, 0, 8, 1], "hit": [1, 0, 0, 8]}
    return [
        (f"{kind}{n}", frame)
        for kind, n in itertools.product(shares, range(5))
        for frame in rng.choices(frames, shares[kind], k=30)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_frame_classes_are_the_planted_ones_at_the_plain_bits(seed):
    def bits(class_of):
        rules = Counter(("S", class_of(word), frame) for word, frame in pairs)
        return sum(plain_bits(rules + Counter((class_of(word), word) for word, _ in pairs)))

    found = classes(pairs := frame_pairs(), seed=seed)
    kinds = [{word[:3] for word in group.words} for group in found]
    assert sorted(map(tuple, kinds)) == [("hit",), ("say",), ("try",)]
    assert found.bits == pytest.approx(bits(found.of))
    assert found.flat_bits == pytest.approx(bits(lambda _: 0))
    assert next(iter(found[found.of("try0")].frames)) == "infinitive"
    assert list(classes(Counter(reversed(pairs)), seed=seed)) == list(found)


def test_words_that_behave_alike_get_one_class():
    found = classes([(word, frame, 9) for word in "abc" for frame in ("x", ("y", "z"))])
    assert list(found) == [(("a", "b", "c"), {"x": 27, "y z": 27})]
    assert found.of("d") is None


def test_frames_are_read_from_a_compressed_treebank():
    rows = [
        "1 Gave give VERB VBD _ 0 root _ _",
        "2 today today NOUN NN _ 1 obl:tmod _ _",
        "3 up up ADP RP _ 1 compound:prt _ _",
        "3.1 gave give VERB VBD _ _ _ _ _",
        "4 trying try VERB VBG _ 1 xcomp _ _",
        "",
        "1 ran run VERB VBD _ 0 root _ _",
    ]
    text = "# a comment\n" + "\n".join(row.replace(" ", "\t") for row in rows)
    file = write("bank.conllu.xz", lzma.compress(text.encode()))
    assert list(verb_frames(file, "VBD")) == [("gave", "obl compound:prt xcomp"), ("ran", "")]
    assert command("frames", file).stdout == "0\tgave ran trying\n"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: induce([]), InputError, "no sentence"),
        (lambda: induce(["a " * 65]), InputError, "1 to 64 words"),
        (lambda: induce({"a": 2**60}), LimitError, "scale them down"),
        (lambda: induce(["a"], seconds=math.nan), OptionError, "seconds must be above 0"),
        (lambda: induce(["a"], seed=-1), OptionError, "seed"),
        (lambda: induce(["a"], sample=1), OptionError, "sample must be from 64"),
        (lambda: induce(["a"], classes=["ab"]), OptionError, "lists of words"),
        (lambda: induce(["a"], classes=[["\ud800"]]), OptionError, "not valid text"),
        (lambda: induce(["a"], classes=[["a"], ["A"]]), OptionError, "in two classes"),
        (lambda: induce(["a"]).parse("a " * 65), LimitError, "this has 65"),
        (lambda: induce(["a"]).accepts(None), InputError, "expected a string"),
        (lambda: classes([]), InputError, "no pair"),
        (lambda: classes(["ab"]), InputError, "item 1"),
        (lambda: classes([("a", "b"), ("a", [1])]), InputError, "item 2"),
        (lambda: classes([("a", "b", 2**63)] * 3), LimitError, "scale them down"),
        (lambda: list(verb_frames(write("bank", "a\tb\n"))), InputError, "line 1"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_grammar_command(animals):
    log, test = write("log.txt", "\n".join(sentences(40))), write("test.txt", "owls nap\nnap\n")
    asked = ["--parse", "owls nap", "--parse", "<b>"]
    found = json.loads(command("grammar", log, "--test", test, *asked, "--json").stdout)
    assert (found["bits"], found["test_share"]) == (animals.bits, 0.5)
    assert found["parses"] == {"owls nap": str(animals.parse("owls nap")), "<b>": None}
    lines = command("grammar", log, *asked, "-o", "trees.html").stdout.splitlines()
    assert lines[0] == f"{animals.rules[0]}\t{animals.rules[0].uses}"
    page = Path("trees.html").read_text(encoding="utf-8")
    assert animals.parse("owls nap").svg() in page
    assert "<b>" not in page
    assert "also an input" in command("grammar", log, *asked, "-o", log, status=1).stderr


def test_the_frames_command():
    file = write("pairs.tsv", "".join(f"{word}\t{frame}\n" for word, frame in frame_pairs()))
    found = json.loads(command("frames", file, "--json").stdout)
    assert (found["bits"], len(found["classes"])) == (classes(frame_pairs()).bits, 3)


def test_frames_as_a_spreadsheet_saves_them():
    text = '"Said"\t"clause"\t1,200\t\r\n  \r\n ｔook \tobject\t30.0\r\nran\t\r\n'
    rows = [("said", "clause", 1200), ("took", "object", 30), ("ran", "", 1)]
    assert list(listed_frames(write("pairs.tsv", text))) == rows
    assert list(listed_frames(write("pairs.tsv", "Word\tFrame\tCount\n" + text))) == rows
    with pytest.raises(InputError, match=r"line 1.*title"):
        list(listed_frames(write("pairs.tsv", "Verb report\t\t\n" + text)))
    with pytest.raises(InputError, match=r"line 5.*totals"):
        list(listed_frames(write("pairs.tsv", text + "Total\t\t1231\n")))
