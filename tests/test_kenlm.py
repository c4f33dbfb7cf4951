"""Where ngramx differs from KenLM on purpose, and the ARPA files that they share."""

import math
from itertools import permutations
from pathlib import Path

import corpora
import ngramx
import pytest
from hypothesis import given
from oracle import BOS, EOS, FALLBACK, Oracle
from running import saved, write


@pytest.mark.parametrize(
    "log",
    [
        ["a"],
        [text for text, _ in corpora.zipf_log(1, 50, 100)] * 5,
        [" ".join(text.replace(" ", "_")) for text, _ in corpora.zipf_log(1, 500, 500)],
    ],
    ids=["tiny", "duplicated", "characters"],
)
def test_awkward_text_falls_back_and_says_so(log):
    model, oracle = ngramx.train(log), Oracle(log)
    assert model.info["fallback_orders"] == oracle.fallback_orders != []
    assert all(model.info["discounts"][n - 1] == FALLBACK for n in oracle.fallback_orders)
    assert model.score(log[0]) == pytest.approx(oracle.score(log[0]), abs=1e-5)


def test_only_the_order_that_needs_it_falls_back():
    log = [(text, 5) for text, _ in corpora.zipf_log(1, 1000, 2000)]
    assert ngramx.train(log, 2).info["fallback_orders"] == [2]


def test_no_line_is_special_for_coming_last():
    log = ["a b c", "a b c d", "b c", "d d a"]
    assert len({saved(ngramx.train(lines, 3)) for lines in permutations(log)}) == 1


def test_the_end_of_the_file_ends_the_line():
    assert saved(ngramx.train(write("log.txt", "a b\nc d"))) == saved(ngramx.train(["a b", "c d"]))


def test_empty_lines_are_skipped():
    model = ngramx.train(write("log.txt", "\na b\n \t\n<s> </s>\n"))
    assert (model.info["queries"], model.info["skipped"]["empty"]) == (1, 3)
    assert model.count("<s> </s>") == 0
    assert model.score("a b") == ngramx.train(["a b"]).score("a b")


@pytest.mark.parametrize("tokenizer", ["query", "verbatim"])
@pytest.mark.parametrize(
    ("text", "meaning"),
    [("<s> a b </s>", "a b"), ("</s> <s> a b <s>", "a b"), ("a <s> b </s> a", "a <unk> b <unk> a")],
)
def test_markers_are_dropped_at_edges_and_unknown_inside(tokenizer, text, meaning):
    model = ngramx.train([text], tokenizer=tokenizer)
    assert saved(model) == saved(ngramx.train([meaning], tokenizer=tokenizer))
    assert model.score(text) == model.score(meaning)


def test_unk_in_the_text_is_the_unknown_word():
    model = ngramx.train({"buy <unk> now": 9, "buy shoes now": 1})
    assert model.count("buy <unk>") == 9
    assert model.score("buy unseen now") == model.score("buy <unk> now")
    assert model.score("buy unseen now") > model.score("buy shoes now")
    assert [word in model for word in ("<unk>", "<s>", "</s>")] == [False, True, True]


@pytest.mark.parametrize("order", range(1, 33))
def test_every_order_trains_and_loads(order):
    log = [" ".join(map(str, range(start, 40))) for start in (0, 3)]
    ngramx.train(log, order, output="model.ngx")
    model = ngramx.load("model.ngx")
    assert model.order == model.explain(log[0])[-1].length == order
    assert model.score(log[0]) == pytest.approx(Oracle(log, order).score(log[0]), abs=1e-5)


def test_a_long_score_is_summed_in_doubles(demo):
    text = "download without unseen " * 20_000
    exact = math.fsum(token.score for token in demo.explain(text))
    assert demo.score(text) == pytest.approx(exact, rel=1e-11)


def test_text_after_a_nul_is_scored(demo):
    assert demo.score("download \0 without sms") == demo.score("download unseen without sms")


def read_arpa(model):
    """Checks the layout that other tools depend on, and returns each n-gram's numbers."""
    model.to_arpa("model.arpa")
    header, *sections, end = Path("model.arpa").read_bytes().decode().split("\n\n")
    sizes = model.info["ngrams"]
    assert header.split("\n") == ["\\data\\", *(f"ngram {n}={s}" for n, s in enumerate(sizes, 1))]
    assert (len(sections), end) == (model.order, "\\end\\\n")
    entries = {}
    for n, section in enumerate(sections, 1):
        title, *lines = section.split("\n")
        assert (title, len(lines)) == (f"\\{n}-grams:", sizes[n - 1])
        for line in lines:
            score, words, *backoff = line.split("\t")
            assert (len(words.split(" ")), len(backoff)) == (n, int(n < model.order))
            entries[tuple(words.split(" "))] = [float(score), *map(float, backoff)]
    return entries


@given(corpora.logs, corpora.options(corpora.smoothed))
def test_arpa_has_the_usual_layout_and_the_oracles_numbers(log, options):
    entries, oracle = read_arpa(ngramx.train(log, **options)), Oracle(log, **options)
    estimate = oracle.estimate
    assert entries.keys() == oracle.counts.keys()
    for gram, (score, *backoff) in entries.items():
        expected = -99 if gram == (BOS,) else math.log10(oracle.probability(gram[:-1], gram[-1]))
        assert score == pytest.approx(expected, abs=1e-5)
        if backoff:
            freed = (
                1 if gram[-1] == EOS else estimate.freed.get(gram, 1) / estimate.total.get(gram, 1)
            )
            assert backoff[0] == pytest.approx(math.log10(freed), abs=1e-5)


def test_arpa_does_not_depend_on_threads():
    model = ngramx.train(corpora.zipf_log(1, 3000, 20_000), 3)
    model.to_arpa("one.arpa", threads=1)
    model.to_arpa("three.arpa", threads=3)
    assert Path("one.arpa").read_bytes() == Path("three.arpa").read_bytes()


@pytest.mark.parametrize("order", range(2, 7))
@pytest.mark.parametrize("options", [{}, {"prune": [0, 1]}, {"max_vocab": 100}], ids=str)
def test_kenlm_reads_our_arpa_and_gives_our_scores(order, options):
    kenlm = pytest.importorskip("kenlm")
    log = [*corpora.zipf_log(order, 500, 2000), ("скачать без регистрации", 50)]
    model = ngramx.train(log, order, **options)
    model.to_arpa("model.arpa")
    theirs = kenlm.Model("model.arpa")
    assert theirs.order == order
    for text, _ in log[::20] + corpora.zipf_log(0, 600, 100):
        for edges in {}, {"bos": False, "eos": False}:
            scores, lengths, oovs = zip(*theirs.full_scores(text, **edges), strict=True)
            ours = model.explain(text, **edges)
            assert scores == pytest.approx([token.score for token in ours], abs=1e-5)
            assert list(zip(lengths, oovs, strict=True)) == [(t.length, t.oov) for t in ours]
