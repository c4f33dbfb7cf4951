"""Columns and tables of any Arrow library give what a list gives."""

import tracemalloc
from decimal import Decimal

import duckdb
import ngramx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from running import python, saved

# Views keep a text of up to 12 bytes in place, and a longer one apart.
TEXTS = ["download without registration", None, "скачать без", "", "red", "red", None] * 300
LOG = {"red shoes": 5, "boots": 1}
EVENTS = ["red shoes"] * 5 + ["boots"]


def sliced(texts, kind):
    return pa.array(["before", *texts, "after"], kind)[1:-1]


COLUMNS = {
    "utf8": lambda texts: sliced(texts, pa.string()),
    "large_utf8": lambda texts: sliced(texts, pa.large_string()),
    "utf8_view": lambda texts: sliced(texts, pa.string_view()),
    "binary": lambda texts: sliced(texts, pa.binary()),
    "dictionary": lambda texts: sliced(texts, pa.dictionary(pa.int8(), pa.string())),
    "null in the dictionary": lambda texts: pa.array(texts).dictionary_encode("encode"),
    "chunks": lambda texts: pa.chunked_array(
        [texts[:1], [], texts[1:700], texts[700:]], pa.string()
    ),
    "struct": lambda texts: pa.array([None if t is None else {"a": t} for t in ["x", *texts]])[1:],
    "table": lambda texts: pa.table({"anything": texts}),
    "reader": lambda texts: pa.table({"a": texts}).to_reader(100),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas objects": lambda texts: pd.Series(texts, dtype=object),
    "pandas categories": lambda texts: pd.Series(texts, dtype="category"),
    "pandas index": pd.Index,
    "pandas table": lambda texts: pd.DataFrame({"a": texts}, index=["x"] * len(texts)),
    "polars": pl.Series,
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "polars table": lambda texts: pl.DataFrame({"a": ["x", *texts]})[1:],
    "duckdb": lambda texts: duckdb.from_arrow(pa.table({"a": texts})),
    "duckdb over pandas": lambda texts: duckdb.from_df(pd.DataFrame({"a": texts}, dtype=object)),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_is_as_a_list(demo, kind):
    column, patterns = COLUMNS[kind], [text and text + " *" for text in TEXTS if text != ""]
    np.testing.assert_array_equal(demo.score_batch(column(TEXTS)), demo.score_batch(TEXTS))
    assert demo.fill_batch(column(patterns), 2) == demo.fill_batch(patterns, 2)
    assert saved(ngramx.train(column(TEXTS))) == saved(ngramx.train(TEXTS))
    assert demo.perplexity(column(TEXTS)) == demo.perplexity(TEXTS)


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("make", [pa.array, pl.Series, lambda rows: pd.Series(rows, dtype=float)])
def test_a_column_with_no_values_may_have_any_type(demo, make, size):
    assert np.isnan(demo.score_batch(make([None] * size))).tolist() == [True] * size


@pytest.mark.parametrize("make", [pa.array, pl.Series, pd.Series])
def test_no_python_string_is_made_for_a_row(make):
    column = make([f"query {n % 10} " * 20 for n in range(50_000)])
    model = ngramx.train(column)
    model.score_batch(column[:1])
    tracemalloc.start()
    try:
        scores = model.score_batch(column)
        ngramx.count(column)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * scores.nbytes


TABLES = {
    "pyarrow": pa.table,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "duckdb": lambda columns: duckdb.from_arrow(pa.table(columns)),
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
class TestTables:
    def test_columns_are_found_or_given(self, make):
        columns = {"id": [7, 8], "Hits": [5, 1], "page": ["a", "b"], "Search term": list(LOG)}
        counts = ngramx.count(make(columns))
        assert dict(counts) == LOG
        assert counts.info["columns"] == [{"text": "Search term", "count": "Hits"}]
        assert dict(ngramx.count(make(columns), text="page", count="id")) == {"a": 7, "b": 8}

    def test_two_columns_give_the_file_of_their_pairs(self, make):
        table = make({"query": list(LOG), "count": [5.0, None]})
        assert saved(ngramx.train(table)) == saved(ngramx.train(LOG))

    def test_a_number_is_no_count_without_its_name(self, make):
        table = make({"anything": list(LOG), "rank": [5, 1]})
        assert dict(ngramx.count(table)) == dict.fromkeys(LOG, 1)

    @pytest.mark.parametrize("count", [-1, 1.457, float("inf"), "1K"])
    def test_a_bad_count_is_named_by_its_row(self, make, count):
        table = make({"query": ["a"] * 20_001, "count": [type(count)(1)] * 20_000 + [count]})
        with pytest.raises(ngramx.InputError, match=r"^row 20001: the count"):
            ngramx.count(table)

    def test_a_batch_call_takes_no_table(self, demo, make):
        with pytest.raises(ngramx.InputError, match=r"table.*query.*count"):
            demo.score_batch(make({"query": ["a"], "count": [1]}))

    @pytest.mark.parametrize("query", [[7], [["red"]]])
    def test_no_other_column_stands_in_for_the_query(self, make, query):
        with pytest.raises(ngramx.InputError, match="column of strings"):
            ngramx.count(make({"query": query, "country": ["de"]}))

    def test_numbers_are_no_text(self, demo, make):
        for call in demo.score_batch, ngramx.train:
            with pytest.raises(ngramx.InputError, match="column of strings"):
                call(make({"a": [1, 2]}))


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame(LOG.items()),
        lambda: pd.Series(EVENTS).value_counts(),
        lambda: pd.Series(EVENTS, dtype="category").value_counts(),
        lambda: pd.DataFrame({"query": EVENTS}).value_counts(),
        lambda: pd.DataFrame({"query": EVENTS}).groupby("query").size(),
        lambda: pd.DataFrame({"query": EVENTS}).groupby("query").size().reset_index(),
        lambda: pd.DataFrame({"query": EVENTS}).groupby("query", as_index=False).size(),
        lambda: pl.DataFrame({"query": EVENTS}).group_by("query").len(),
        lambda: pd.DataFrame({"q": list(LOG), "n": [5, 1]}).groupby("q").sum(),
        lambda: pd.DataFrame({"q": list(LOG), "n": [5, 1], "extra": [1, object()]}),
        lambda: pl.DataFrame({"q": list(LOG), "n": [5, 1], "extra": [None, None]}),
        lambda: pl.DataFrame({"q": list(LOG), "n": pl.Series([5, 1], dtype=pl.UInt8)}),
        lambda: pa.table({"q": list(LOG), "n": [Decimal("5.00"), Decimal(1)]}),
        lambda: pa.table({"q": [*LOG, "Total: all"], "n": ["5", "", "6"]}),
        lambda: duckdb.sql(
            "SELECT q, sum(n) FROM (VALUES ('red shoes', 5), ('boots', 1)) t(q, n) GROUP BY q"
        ),
    ],
)
def test_tables_as_people_make_them(make):
    assert dict(ngramx.count(make())) == LOG


def test_bytes_that_are_no_text_are_named_or_skipped(demo):
    # Together the two halves would be a letter.
    column = pa.array([b"red", b"\xd1", b"\x8f"]).view(pa.string())
    with pytest.raises(ngramx.InputError, match=r"item 2: .*UTF-8"):
        demo.score_batch(column)
    with pytest.raises(ngramx.InputError, match=r"row 2: .*skip_bad_bytes"):
        ngramx.count(column)
    counts = ngramx.count(column, skip_bad_bytes=True)
    assert (dict(counts), counts.info["skipped"]["bad_bytes"]) == ({"red": 1}, 2)


def test_a_stream_that_fails_makes_no_model():
    batch = pa.record_batch({"query": ["red"]})

    def batches():
        yield batch
        raise ConnectionError("lost the server")

    with pytest.raises(ngramx.InputError, match="lost the server"):
        ngramx.train(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_no_library_needs_pyarrow():
    code = """
import sys, ngramx
assert not {"duckdb", "numpy", "pandas", "polars", "pyarrow"} & set(sys.modules)
sys.modules["pyarrow"] = None
import duckdb, pandas, polars
columns = {"query": ["red", None], "count": [3, 1]}
for table in pandas.DataFrame(columns), polars.DataFrame(columns), duckdb.sql(
    "FROM (VALUES ('red', 3), (NULL, 1)) t(query, count)"
):
    model = ngramx.train(table)
    print(model.count("red"), model.score_batch(table["query"])[0] == model.score("red"))
print(polars.DataFrame(model.ngrams(3)).rows())
"""
    assert python(code).stdout.splitlines() == ["3 True"] * 3 + ["[('<s> red </s>', 3)]"]


def test_ngrams_stream_in_batches_to_any_reader():
    ngrams = ngramx.train({f"long query number {n}": n for n in range(1, 150_000)}).ngrams(3)
    expected, table = list(ngrams), ngrams.to_arrow()
    assert table.schema.names == ["ngram", "count"]
    assert table["ngram"].num_chunks > 1
    assert list(zip(*table.to_pydict().values(), strict=True)) == expected
    assert pl.DataFrame(ngrams).rows() == expected
    assert duckdb.sql("FROM ngrams").fetchall() == expected


def test_an_order_with_no_ngrams_is_an_empty_table():
    assert ngramx.train(["red"]).ngrams(5).to_arrow().shape == (0, 2)


def test_a_dictionary_scores_as_its_rows_whatever_its_chunks_are(demo):
    values = pa.array(["how to", None, "download without ads", "never used"])
    keys = [[0, 2, None, 1, 0, 2], [2], [0] * 9, []]
    chunks = [pa.DictionaryArray.from_arrays(pa.array(it, pa.int8()), values) for it in keys]
    for column in pa.chunked_array(chunks), chunks[0].slice(1), pa.table({"q": chunks[2]})["q"]:
        expected = demo.score_batch(column.to_pylist())
        np.testing.assert_array_equal(demo.score_batch(column), expected)
