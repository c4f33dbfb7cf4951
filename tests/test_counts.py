"""Counts stand in for the text that they came from."""

from collections import Counter
from pathlib import Path

import corpora
import ngramx
import pytest
from hypothesis import given
from oracle import count_queries
from running import flipped, saved, write

DAYS = [["red shoes", "Red shoes", "boots"], ["boots", "socks", ""], ["red shoes"]]
TOTAL = {"red shoes": 3, "boots": 2, "socks": 1}


@given(corpora.logs, corpora.tokenizers)
def test_counts_are_the_distinct_queries(log, tokenizer):
    expected = Counter({" ".join(q): n for q, n in count_queries(log, tokenizer).items()})
    ngramx.count(log, tokenizer=tokenizer).save("log.ngc")
    counts = ngramx.Counts.load("log.ngc")
    assert sorted(counts) == sorted(expected.items())
    assert (len(counts), counts.info["queries"]) == (len(expected), expected.total())


@given(corpora.logs, corpora.logs, corpora.options())
def test_training_from_counts_equals_training_from_text(first, second, options):
    expected = saved(ngramx.train(first + second, **options))
    # The model must take its tokenizer from the counts.
    tokenizer = options.pop("tokenizer")
    a, b = (ngramx.count(log, tokenizer=tokenizer) for log in (first, second))
    assert saved(ngramx.train(a + b, **options)) == expected
    assert saved(ngramx.train([b, a], **options)) == expected


def test_ways_to_add():
    a, b, c = days = [ngramx.count(day) for day in DAYS]
    whole = ngramx.count([query for day in DAYS for query in day])
    assert dict(whole) == TOTAL
    for total in a + b + c, c + (b + a), sum(days), ngramx.count(days):
        assert (dict(total), total.info) == (TOTAL, whole.info)
    assert dict(a + a) == {"red shoes": 4, "boots": 2}


def test_a_range_of_days_can_mix_counts_and_text():
    ngramx.count(DAYS[0], output="day1.ngc")
    ngramx.count(DAYS[1], output="day2.ngc")
    write("day3.txt", DAYS[2][0])
    assert dict(ngramx.count([Path("day*.ngc"), Path("day3.txt")])) == TOTAL
    assert ngramx.train("day[12].ngc").count("red shoes") == 2


def test_a_running_total_can_replace_its_own_file():
    total = Path("total.ngc")
    ngramx.count(DAYS[0], output=total)
    for day in DAYS[1:]:
        ngramx.count([total, ngramx.count(day)], output=total)
    assert dict(ngramx.Counts.load(total)) == TOTAL


def test_a_day_without_queries_adds_nothing():
    assert dict(ngramx.count([]) + ngramx.count(TOTAL)) == TOTAL


def test_perplexity_takes_counts(demo):
    assert demo.perplexity(ngramx.count(TOTAL)) == demo.perplexity(TOTAL)


def test_tokenizers_cannot_be_mixed(demo):
    query, verbatim = ngramx.count(["A"]), ngramx.count(["A"], tokenizer="verbatim")
    for mix in (
        lambda: query + verbatim,
        lambda: ngramx.train([query, verbatim]),
        lambda: ngramx.train(verbatim, tokenizer="query"),
        lambda: demo.perplexity(verbatim),
    ):
        with pytest.raises(ngramx.OptionError, match=r"verbatim tokenizer.*query tokenizer"):
            mix()


def test_only_counts_can_be_added():
    with pytest.raises(TypeError):
        ngramx.count(["a"]) + 1


def test_a_sum_cannot_overflow():
    counts = ngramx.count({"a": 2**63})
    with pytest.raises(ngramx.InputError, match="add up to more"):
        counts + counts


def test_damaged_counts_are_refused():
    content = saved(ngramx.count(TOTAL))
    for at in range(len(content)):
        for damaged in content[:at], flipped(content, 8 * at + 2):
            path = write("log.ngc", damaged)
            with pytest.raises(ngramx.ModelError, match=r"log\.ngc: "):
                ngramx.Counts.load(path)
            with pytest.raises(ngramx.Error):
                ngramx.train(path)


def test_counts_and_models_are_told_apart():
    ngramx.train(ngramx.count(TOTAL, output="counts"), output="model")
    with pytest.raises(ngramx.ModelError, match="a counts file, not a model file"):
        ngramx.load("counts")
    with pytest.raises(ngramx.ModelError, match="a model file, not a counts file"):
        ngramx.Counts.load("model")


def test_counts_hold_any_query():
    queries = {"a\0b": 2, "\ufeff": 1, "12 34": 3}
    ngramx.count(queries, tokenizer="verbatim", output="all.ngc")
    assert dict(ngramx.count("all.ngc")) == queries
