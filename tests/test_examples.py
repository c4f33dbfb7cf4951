"""The scripts in examples/ do their jobs."""

from functools import partial
from itertools import product
from pathlib import Path

import ngramx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from running import python, script, write

EXAMPLES = Path(__file__).parent.parent / "examples"

EXPORT = """Search terms report
Search term,Clicks,Impr.
garden hose reel,12,"1,457"
Hose Reel,1,3
garden hose repair,3,312
old hose repair,1,1
5* hotels in rome with a pool,1,7
Total: Account,18,"1,780"
"""
SENTENCES = ["I want to buy milk", "I want two cats", "eye drops", "stand by me", "to buy a cat"]
PLACES = ["eye|I", "want", "two|to", "by|buy|xyzzy"]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["Hose"], ["reel\t1460", "repair\t313"]),
        (["hose", "-k", 1], ["reel\t1460"]),
        (["garden hose"], ["reel\t1457", "repair\t312"]),
        (["5* hotels in rome with a"], ["pool\t7"]),
        (["xyzzy"], []),
    ],
)
def test_next_words_are_those_seen_with_their_counts(arguments, lines):
    done = script(EXAMPLES / "next_words.py", write("export.csv", EXPORT), *arguments)
    assert done.stdout.splitlines() == lines


def test_a_common_word_that_was_never_next_takes_no_place():
    rows = "".join(f"the w{n},50\nred w{n},{n + 1}\n" for n in range(3))
    export = write("export.csv", f"query,count\n{rows}the the,9000\n")
    done = script(EXAMPLES / "next_words.py", export, "red", "-k", 3)
    assert done.stdout.splitlines() == ["w2\t3", "w1\t2", "w0\t1"]


def test_the_filter_spares_its_input_and_can_take_its_own_output():
    ngramx.train(SENTENCES).save("model.ngx")
    pq.write_table(pa.table({"text": SENTENCES}), "a.parquet")
    run = partial(script, EXAMPLES / "filter_by_perplexity.py", "model.ngx", "--limit", 1e9)
    assert "overwrite" in run("a.parquet", "a.parquet", status=1).stderr
    assert "one of text" in run("a.parquet", "b.parquet", "--column", "x", status=1).stderr
    run("a.parquet", "b.parquet")
    run("b.parquet", "c.parquet")
    assert pq.read_table("c.parquet") == pq.read_table("b.parquet")
    assert pq.read_table("c.parquet")["text"].to_pylist() == SENTENCES


@pytest.mark.parametrize("tokenizer", ["query", "chars"])
def test_the_filter_drops_junk_nulls_and_blanks(tokenizer):
    model = ngramx.train(SENTENCES, tokenizer=tokenizer)
    model.save("model.ngx")
    texts = ["I want to buy milk", "zq xv jq", None, "", " \t", "\ufeff", "Eye  drops"]
    pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), "corpus.parquet")
    # A blank would pass this limit on its score alone.
    limit = 1.01 * 10 ** -model.score("")
    files = "model.ngx", "corpus.parquet", "kept.parquet"
    done = script(EXAMPLES / "filter_by_perplexity.py", *files, "--limit", limit)
    kept = pq.read_table("kept.parquet").to_pydict()
    assert done.stdout.strip() == "Rows kept: 2"
    assert (kept["id"], kept["text"]) == ([0, 6], [texts[0], texts[6]])
    expected = [model.perplexity([text]).value for text in kept["text"]]
    assert kept["perplexity"] == pytest.approx(expected)


@pytest.fixture
def verbatim():
    model = ngramx.train(SENTENCES, order=3, tokenizer="verbatim")
    model.save("model.ngx")
    model.to_arpa("model.arpa")
    return model


def decoded(done):
    sentence, score = done.stdout.split("\t")
    return sentence, pytest.approx(float(score), abs=2e-4)


@pytest.mark.parametrize("file", ["model.ngx", "model.arpa"])
def test_the_decoder_finds_the_best_of_all_sentences(verbatim, file):
    sentences = map(" ".join, product(*(place.split("|") for place in PLACES)))
    best = max(sentences, key=verbatim.score)
    assert best == "I want to buy"
    done = script(EXAMPLES / "kenlm_decoder.py", file, *PLACES)
    assert decoded(done) == (best, verbatim.score(best))


def test_the_decoder_gives_the_same_under_kenlm_itself(verbatim):
    pytest.importorskip("kenlm")
    code = (EXAMPLES / "kenlm_decoder.py").read_text(encoding="utf-8")
    original = code.replace("from ngramx import kenlm", "import kenlm")
    assert original != code
    best = "I want to buy"
    assert decoded(python(original, "model.arpa", *PLACES)) == (best, verbatim.score(best))
