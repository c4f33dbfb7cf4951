"""The smaller parts of a model's interface."""

import gc
import math
import signal
from _thread import interrupt_main
from itertools import chain, islice

import ngramx
import numpy as np
import pytest
from running import python


@pytest.fixture(scope="module")
def shoes():
    return ngramx.train({"red shoes": 3, "blue shoes": 1}, 3)


def test_the_demo_is_an_ordinary_model_of_a_varied_log(demo):
    assert demo.fill("[download without *]")[0].word == "registration"
    assert demo.fill("[скачать без *]")[0].word == "регистрации"
    assert demo.info["queries"] > demo.info["distinct_queries"] >= 1000


@pytest.mark.parametrize("threads", [None, 1, 3])
@pytest.mark.parametrize("container", [list, tuple, iter, np.array])
def test_score_batch_keeps_the_order_of_any_iterable(demo, container, threads):
    texts = [text for text, _ in demo.ngrams(2)]
    scores = demo.score_batch(container(texts), threads=threads)
    assert scores.dtype == np.float64
    assert scores.tolist() == list(map(demo.score, texts))


def test_a_null_scores_nan_and_an_empty_text_does_not(shoes):
    assert np.isnan(shoes.score_batch([None, "", math.nan])).tolist() == [True, False, True]
    assert shoes.score_batch([]).shape == (0,)


def test_vocab_is_a_sequence_of_exact_words(shoes):
    vocab = shoes.vocab
    assert vocab == ["<unk>", "<s>", "</s>", "shoes", "red", "blue"]
    assert (vocab[-1], vocab[3:5], vocab.index("red")) == ("blue", ["shoes", "red"], 4)
    assert [word in vocab for word in ("<unk>", "red", "RED", 4)] == [True, True, False, False]
    with pytest.raises(IndexError):
        vocab[6]
    with pytest.raises(ValueError, match="green"):
        vocab.index("green")


def test_in_applies_the_tokenizer(shoes):
    assert "RED" in shoes
    assert not any(word in shoes for word in ("green", "red shoes", "", None))


def test_ngrams_can_be_read_twice(shoes):
    ngrams = shoes.ngrams(2)
    assert len(list(ngrams)) == len(list(ngrams)) == 5


@pytest.mark.parametrize(
    ("options", "phrase", "cause"),
    [
        ({"order": 2}, "<s> red shoes", "order is 2"),
        ({"prune": [0, 1]}, "blue shoes", "pruning"),
        ({"max_vocab": 2}, "blue", "max_vocab"),
    ],
)
def test_count_says_why_it_cannot_know(options, phrase, cause):
    model = ngramx.train({"red shoes": 3, "blue shoes": 1}, **options)
    assert model.count("Red  SHOES") == 3
    with pytest.raises(ngramx.UnknownCountError, match=cause):
        model.count(phrase)


def test_the_library_prints_nothing():
    done = python("import ngramx; model = ngramx.demo(); model.to_arpa('a'); model.fill('*')")
    assert done.stdout + done.stderr == ""


def test_a_notebook_gets_tables_in_which_queries_stay_text():
    model = ngramx.train(["buy <script>alert(1)</script> now", "buy $x$ now"])
    results = [model.fill("buy * now"), model.reorder("buy $x$"), model.explain("<script>")]
    for result in [*results, model.fill_batch(["* now"])[0], model.ngrams(2)]:
        page = result._repr_html_()
        assert "<script" not in page and "mathjax_ignore" in page
        assert page.count("<tr>") == len(result) + 1
    assert "&lt;s&gt; buy &lt;script&gt;" in results[0]._repr_html_()
    assert "without_oov" in model.perplexity(["buy"])._repr_html_()
    assert "more rows" in ngramx.demo().ngrams(2)._repr_html_()


@pytest.mark.parametrize("threads", [1, 3])
def test_fill_table_has_a_row_for_each_fill(demo, threads):
    patterns = [None, "how to *", "xyzzy*", "* * tie"] * 50
    table = demo.fill_table(patterns, 3, probabilities=True, threads=threads)
    expected = [
        (row, rank, fill.word, fill.score, fill.text, fill.probability)
        for row, fills in enumerate(demo.fill_batch(patterns, 3, probabilities=True))
        for rank, fill in enumerate(fills or [])
    ]
    assert [tuple(row.values()) for row in table.to_arrow().to_pylist()] == expected
    assert len(table) == len(expected)
    assert demo.fill_table([]).to_arrow().column_names == ["row", "rank", "word", "score", "text"]


def test_a_marker_counts_only_at_its_own_edge():
    model = ngramx.train({"red shoes": 3, "dark red boots": 2})
    phrases = ["red", "<S> red", "</s> red", "red <s>", "red </S>", "boots </S>", "<s> </s>"]
    assert list(map(model.count, phrases)) == [5, 3, 0, 0, 0, 2, 0]
    assert "</s> red" not in model


def test_a_signal_stops_a_listing_of_ngrams():
    def interrupt(*_):
        raise InterruptedError

    ngrams, rows = ngramx.train(f"a {i} b {i}" for i in range(100_000)).ngrams(3), []
    # The signal comes after ten rows. No bytecode runs here, so only the listing can notice it.
    listing, signalling = iter(ngrams), filter(None, map(interrupt_main, [signal.SIGINT]))
    previous = signal.signal(signal.SIGINT, interrupt)
    # An exception is lost if it is raised in one of Hypothesis's callbacks from the collector.
    gc.disable()
    try:
        with pytest.raises(InterruptedError):
            rows.extend(chain(islice(listing, 10), signalling, listing))
    finally:
        gc.enable()
        signal.signal(signal.SIGINT, previous)
    assert 10 <= len(rows) < len(ngrams)
