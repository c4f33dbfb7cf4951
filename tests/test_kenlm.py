"""Where ngramx differs from KenLM on purpose."""

import math
from itertools import permutations

import corpora
import ngramx
import pytest
from oracle import FALLBACK, Oracle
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
