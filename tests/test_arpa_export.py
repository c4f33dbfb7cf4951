"""An exported ARPA file has the layout and the numbers that other tools expect."""

import math
from pathlib import Path

import corpora
import ngramx
import pytest
from hypothesis import given
from oracle import BOS, EOS, Oracle
from running import read_arpa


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


@given(corpora.logs, corpora.options(corpora.smoothed))
def test_an_exported_model_keeps_every_number(log, options):
    first = read_arpa(ngramx.train(log, **options))
    second = read_arpa(ngramx.load("model.arpa"))
    assert second == {gram: pytest.approx(numbers, abs=2e-7) for gram, numbers in first.items()}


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
