"""The missing-word test equals a loop of `fill`, and its bands mean what they say."""

import json
import random
import statistics

import corpora
import ngramx
import pytest
from running import command, write

PATTERNS = {"both": "{} * {}", "left": "{0} * ...", "right": "... * {1}"}


@pytest.fixture(scope="module")
def split():
    log = corpora.zipf_log(1, 300, 4000)
    return log[::2], log[1::2]


def reciprocal_ranks(model, text, context):
    words = text.split()
    for at, answer in enumerate(words):
        pattern = PATTERNS[context].format(" ".join(words[:at]), " ".join(words[at + 1 :]))
        found = [fill.word for fill in model.fill(pattern, 100)]
        yield 1 / (found.index(answer) + 1) if answer in found else 0


@pytest.mark.parametrize("context", PATTERNS)
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_it_equals_a_loop_of_fill(split, order, context):
    model, held_out = ngramx.train(split[0], order), [*split[1][:150], ("w0 unseen <unk>", 2)]
    copies = [text for text, count in held_out if " " in text for _ in range(count)]
    ranks = {text: list(reciprocal_ranks(model, text, context)) for text in set(copies)}
    every = [rank for text in copies for rank in ranks[text]]
    result = ngramx.evaluate(model, held_out, context=context)
    assert (result.gaps, result.queries) == (len(every), len(copies))
    assert result.top1 == pytest.approx(statistics.mean(rank == 1 for rank in every))
    assert result.top10 == pytest.approx(statistics.mean(rank >= 0.1 for rank in every))
    assert result.mrr == pytest.approx(statistics.mean(every), rel=1e-3)


def test_a_band_is_three_times_the_spread_between_samples_of_queries():
    # A query's gaps are all hits or all misses, so treating them as independent would fail here.
    model, rng = ngramx.train(["a b c d e f"] * 9), random.Random(1)
    samples = [rng.choices(["a b c d e f", "u v w x y z", "x y"], k=200) for _ in range(300)]
    results = [ngramx.evaluate(model, sample, threads=1) for sample in samples]
    spread = statistics.stdev(result.top1 for result in results)
    assert statistics.mean(r.top1_band for r in results) == pytest.approx(3 * spread, rel=0.15)


def test_the_paired_test_tells_a_real_gain_from_none(split):
    log, held_out = split[0], [text for text, _ in split[1]]
    unigrams, trigrams = (ngramx.train(log, order, weights="once") for order in (1, 3))
    result = ngramx.compare(unigrams, trigrams, iter(held_out))
    assert result.second == pytest.approx(ngramx.evaluate(trigrams, held_out))
    assert result.gain.top1 == pytest.approx(result.second.top1 - result.first.top1)
    assert result.differ and result.gain.mrr > 0 and result.p_value < 0.0027
    twin = ngramx.compare(trigrams, ngramx.train(log[1:], 3, weights="once"), held_out)
    assert not twin.differ and twin.p_value > 0.0027
    assert twin.gain.mrr_band < twin.first.mrr_band / 3


def test_syntax_in_the_text_stays_text():
    log = ["5* hotels [cheap] ... a|b :NOUN \\"]
    assert ngramx.evaluate(ngramx.train(log), log).top1 == 1
    assert ngramx.evaluate(ngramx.train(["a cat"], tokenizer="chars"), ["A cat"])[::6] == (1, 5)


def test_what_cannot_be_evaluated_is_refused(demo):
    with pytest.raises(ngramx.InputError, match="two or more words"):
        ngramx.evaluate(demo, ["download"])
    with pytest.raises(ngramx.OptionError, match="context"):
        ngramx.evaluate(demo, ["a b"], context="up")
    with pytest.raises(ngramx.OptionError, match="different gaps"):
        ngramx.compare(demo, ngramx.train(["a"], tokenizer="chars"), ["a b"])


def test_the_command(demo):
    demo.save("demo.ngx")
    log = write("held.txt", "how to tie a tie\ndownload without ads\nred xyzzy\n")
    done = command("evaluate", "demo.ngx", log, "--context", "left", "--json")
    assert json.loads(done.stdout) == pytest.approx(
        ngramx.evaluate(demo, log, context="left")._asdict()
    )
    done = command("evaluate", "demo.ngx", log, "--against", "demo.ngx", "--json")
    assert (json.loads(done.stdout)["gain_mrr"], json.loads(done.stdout)["differ"]) == (0, False)
