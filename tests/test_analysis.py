"""Statistics, contrasts and learning curves equal their slow, obvious versions."""

import json
import math
import random
import sys
from collections import Counter
from decimal import Decimal
from itertools import product
from pathlib import Path

import ngramx
import numpy as np
import pytest
from corpora import lines, logs
from hypothesis import given, settings
from hypothesis import strategies as st
from ngramx.analysis import contrast, learning_curve, stats
from ngramx.analysis._sampling import Shuffle
from ngramx.analysis.reporting import _phrases
from running import command, files, write

SAMPLE = Path(ngramx.__file__).parent / "sample" / "queries.tsv"


def queries(log):
    return {tuple(text.split(" ")): count for text, count in ngramx.count(log)}


def phrases(log, lengths):
    found = Counter()
    for (words, count), length in product(queries(log).items(), lengths):
        for at in range(len(words) - length + 1):
            found[" ".join(words[at : at + length])] += count
    return found


def ranked(counts, floor=1):
    kept = [item for item in counts.items() if item[1] >= floor]
    return sorted(kept, key=lambda item: (-item[1], item[0]))


def shopping(size, seed=1):
    pick = random.Random(seed).choice
    return [f"buy {pick(['red', 'tan'])} item{n % 40} size {n}" for n in range(size)]


@settings(max_examples=60)
@given(logs.map(lambda log: [(text, min(n, 2**40)) for text, n in log]), st.integers(0, 4))
def test_counts_equal_the_plain_ones(log, floor):
    found, words, whole = (
        stats(log, language=False, min_count=floor),
        phrases(log, [1]),
        queries(log),
    )
    characters, lengths, total = Counter(), Counter(), sum(whole.values())
    for query, count in whole.items():
        lengths[len(query)] += count
        for character in "".join(word for word in query if word != "<unk>"):
            characters[character] += count
    assert found.words == ranked(words, floor)
    assert found.characters == ranked(characters, floor)
    assert found.commonest_queries == ranked({" ".join(q): n for q, n in whole.items()}, floor)
    assert found.lengths == pytest.approx({length: n / total for length, n in lengths.items()})
    assert (found.queries, found.tokens, found.vocabulary) == (total, words.total(), len(words))
    shares = [count / words.total() for count in words.values()]
    assert found.entropy == pytest.approx(-sum(p * math.log2(p) for p in shares), abs=1e-9)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=4), min_size=1, max_size=7)
)
def test_growth_is_the_mean_over_every_sample(log):
    found = stats(map(" ".join, log), language=False)
    for tokens, vocabulary in found.growth:
        share, expected = tokens / found.tokens, 0
        for kept in product([False, True], repeat=len(log)):
            chance = math.prod(share if it else 1 - share for it in kept)
            chosen = [query for query, it in zip(log, kept, strict=True) if it]
            expected += chance * len(set().union(*chosen))
        assert vocabulary == pytest.approx(expected)
    assert found.growth[-1] == (found.tokens, found.vocabulary)
    lone = [word for word in "abcdef" if sum(word in query for query in log) == 1]
    assert found.growth_exponent == len(lone) / found.vocabulary


@pytest.mark.parametrize("exponent", [0.7, 1.0, 1.5])
def test_the_slope_of_a_power_law_is_its_exponent(exponent):
    found = stats({f"w{n}": round(1e9 / n**exponent) for n in range(1, 3000)}, language=False)
    assert found.zipf_slope == pytest.approx(-exponent, abs=1e-4)
    assert found.zipf_slope == pytest.approx(np.polyfit(*np.log(found.zipf).T, 1)[0])
    assert found.commonest_queries == found.words[:1000]


def test_one_word_has_no_slope_and_still_a_plot():
    found = stats(["word"], language=False)
    assert (found.zipf_slope, found.entropy, found.verb_share) == (None, 0, None)
    assert len(found.plot().axes) == 6


def test_the_script_chooses_the_tagger():
    english = stats({"buy red shoes": 2, "for 2027 мир": 1})
    assert english.language == "en"
    ninths = {"adjective": 2, "noun": 2, "verb": 2, "foreign": 1, "number": 1, "preposition": 1}
    assert english.parts_of_speech == {part: n / 9 for part, n in ninths.items()}
    russian = stats(["купить красные туфли", "этот iphone"])
    assert (russian.language, russian.verbs) == ("ru", [("купить", 1)])
    assert set(russian.parts_of_speech) == {"verb", "adjective", "noun", "determiner", "foreign"}
    assert "no tagger" in stats(["東京 天気 a"]).untagged


def test_the_verb_share_agrees_with_the_tags_of_a_model():
    found, model = stats(SAMPLE, min_count=10**6), ngramx.train(SAMPLE, 1, language="en")
    words = [word for word in model.vocab[3:] if word.isascii()]
    verbs = [model.count(it) for it in words if model.tags(it)[0].startswith(("VERB", "AUX"))]
    assert len(verbs) > 10 and found.verbs == []
    assert found.verb_share == pytest.approx(sum(verbs[:10]) / sum(verbs))


def test_a_missing_tagger_is_an_error_only_if_asked_for(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymorphy3", None)
    assert "ngramx[ru]" in stats(["купить туфли"]).untagged
    with pytest.raises(ngramx.MissingExtraError):
        stats(["купить туфли"], language="ru")


def plain_score(a, b, first, second):
    table = [[Decimal(a), Decimal(first - a)], [Decimal(b), Decimal(second - b)]]
    return 2 * float(
        sum(
            seen * (seen * (first + second) / sum(row) / (table[0][at] + table[1][at])).ln()
            for row in table
            for at, seen in enumerate(row)
            if seen
        )
    )


busy = st.lists(st.tuples(lines, st.sampled_from([1, 4, 5, 30, 200, 10**6])), max_size=8).map(
    lambda log: [*log, ("a", 1)]
)


@settings(max_examples=40)
@given(busy, busy, st.sampled_from([0, 5, 100]))
def test_shifts_equal_the_plain_ones(first, second, floor):
    one, other = phrases(first, [1, 2, 3]), phrases(second, [1, 2, 3])
    totals = phrases(first, [1]).total(), phrases(second, [1]).total()
    tested = {it: (one[it], other[it]) for it, n in (one | other).items() if n >= floor}
    tested = {phrase: counts for phrase, counts in tested.items() if "<unk>" not in phrase}
    rose, fell = {}, {}
    for phrase, (a, b) in tested.items():
        score = max(0, plain_score(a, b, *totals))
        longer = (it for it in tested if it != phrase and f" {phrase} " in f" {it} ")
        is_part = any(tested[it] == (a, b) for it in longer)
        if not is_part and len(tested) * math.erfc(math.sqrt(score / 2)) < 0.05:
            (rose if a * totals[1] > b * totals[0] else fell)[phrase, a, b] = score
    found = contrast(first, second, 1000, language=False, min_count=floor)
    for shifts, expected in (found.rose, rose), (found.fell, fell):
        assert {shift[:3]: shift.score for shift in shifts} == pytest.approx(expected)
        assert shifts == sorted(shifts, key=lambda shift: (-shift.score, shift.phrase))
    assert all(it.ratio > 1 for it in found.rose if it.against_uses)


@settings(max_examples=40)
@given(busy, st.sampled_from([1, 5]))
def test_the_commonest_phrases_equal_the_plain_ones(log, floor):
    plain = {phrase: n for phrase, n in phrases(log, [3]).items() if "<unk>" not in phrase}
    assert _phrases(ngramx.count(log), floor, 1) == ranked(plain, floor)


def test_two_halves_of_one_log_do_not_differ():
    draw = random.Random(1)
    log = [" ".join(f"w{int(draw.paretovariate(0.7))}" for _ in range(3)) for _ in range(20_000)]
    found = contrast(log[::2], log[1::2], language=False)
    assert found.rose == found.fell == []
    planted = contrast(log[::2] + ["world cup final"] * 40, log[1::2], language=False)
    assert [shift[:3] for shift in planted.rose] == [("world cup final", 40, 0)]


@settings(max_examples=40)
@given(logs, logs, st.integers(0, 12), st.integers(0, 2))
def test_samples_part_the_log_whatever_its_order(log, without, cut, seed):
    def parts(log):
        shuffle = Shuffle(ngramx.count(log), seed, ngramx.count(without))
        return [dict(shuffle.take(*it, 1, once=False)) for it in [(0, cut), (cut, 99)]]

    left_out = dict(ngramx.count(without))
    kept = {text: count for text, count in ngramx.count(log) if text not in left_out}
    start, rest = parts(log)
    assert start | rest == kept
    assert len(start) == min(cut, len(kept)) == len(kept) - len(rest)
    assert parts(log[::-1]) == [start, rest]


def test_a_curve_is_train_and_evaluate_on_the_samples():
    log = shopping(300)
    shuffle = Shuffle(ngramx.count(log), 7)
    test = dict(shuffle.take(0, 30, 1))
    found = learning_curve(iter(log), order=3, seed=7)
    assert [point[:2] for point in found.points] == list(
        product([33, 66, 132, 270], ["left", "right", "both"])
    )
    for size, context, accuracy in found.points:
        model = ngramx.train(dict(shuffle.take(30, size, 1)), 3)
        assert accuracy == pytest.approx(ngramx.evaluate(model, test, context=context))
    assert dict(Shuffle(ngramx.count(log), 8).take(0, 30, 1)) != test


def test_default_sizes_double_from_3000():
    found = learning_curve((f"a {n}" for n in range(30_020)), held_out=20, contexts=["left"])
    assert [point.size for point in found.points] == [3000, 6000, 12_000, 24_000, 30_000]


@pytest.mark.parametrize("given_test", [False, True])
def test_no_copy_of_a_held_out_query_is_trained_on(given_test):
    # No word is in two different queries, so any hit would be a leak.
    log = [f"{case}{n} b{n}" for n in range(100) for case in "aAa"]
    found = learning_curve(log, test=log[:30] if given_test else None, weights="count")
    assert {(it.accuracy.mrr, it.accuracy.queries) for it in found.points} == {(0, 10)}
    assert found.points[-1].size == 90


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats([]), "nothing to analyse"),
        (lambda: stats({"a b c": 2**63}), "add up"),
        (lambda: stats(["a"], language="fr"), "language"),
        (lambda: stats(["a"], min_count=-1), "min_count"),
        (lambda: stats(["a"], colour=1), "unknown option"),
        (lambda: stats(["a"], language=False).plot("pie"), "kind"),
        (lambda: contrast(["a"], ngramx.count(["a"], tokenizer="words")), "tokenizer"),
        (lambda: learning_curve(["a b"]), "no query is left"),
        (lambda: learning_curve(shopping(20), held_out=2**64 - 1), "no query is left"),
        (lambda: learning_curve(list("abcdef")), "two or more words"),
        (lambda: learning_curve(shopping(20), [19]), "more than the 18"),
        (lambda: learning_curve(shopping(20), [0]), "sizes"),
        (lambda: learning_curve(shopping(20), 5), "sizes"),
        (lambda: learning_curve(shopping(20), contexts="left"), "contexts"),
        (lambda: learning_curve(shopping(20), [5]).plot("top2"), "measure"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ngramx.Error, match=message):
        call()


def test_no_text_is_read_as_math():
    # Mathtext cannot parse these, so drawing one as math would raise.
    log = write("$_{$.txt", "$_{$ $^}$\n" * 50)
    found = contrast(log, ["plain"] * 50, language=False)
    for figure in found.plot(), found.plot("shifts"):
        figure.savefig("plot.png", dpi=20)
    assert "$_{$ $^}$" in [text.get_text() for text in figure.axes[0].get_yticklabels()]
    assert "&lt;b&gt;" in contrast({"<b>": 50}, {"a": 50}, language=False)._repr_html_()


def test_the_stats_command():
    write("old.txt", "snow boots\n" * 40)
    flags = ["--against", "old.txt", "--no-tags"]
    rows = command("stats", *flags, stdin="sun cream\n" * 60).stdout.splitlines()
    assert {"summary\tqueries\t60\t40", "words\tcream\t60\tboots\t40"} <= set(rows)
    done = command("stats", *flags, "--json", "--tables", "fell", stdin="sun cream\n" * 60)
    fell = json.loads(done.stdout)
    assert (fell["table"], fell["phrase"], fell["against_uses"]) == ("fell", "snow boots", 40)
    assert "unknown table" in command("stats", "old.txt", "--tables", "x", status=1).stderr


def test_the_curve_command():
    write("log.svg", "\n".join(shopping(100)))
    done = command("curve", "log.svg", "--sizes", "10,90", "--json", "--plot", "curve.png")
    expected = learning_curve("log.svg", [10, 90]).points
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [(row["size"], row["context"], row["top1"]) for row in rows] == [
        (size, context, accuracy.top1) for size, context, accuracy in expected
    ]
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    assert "overwritten" in command("curve", "log.svg", "--plot", "log.svg", status=1).stderr
    assert files() == ["curve.png", "log.svg"]
