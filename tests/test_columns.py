"""A table's text and count columns are found by their names, or asked for."""

import ngramx
import pytest
from corpora import parquet, table
from running import read, write

PAIR = {"red shoes": 5, "boots": 1}


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        (
            "Query,May Impressions,June Impressions\nred shoes,5,9\nboots,1,9\n",
            "'May Impressions' and 'June Impressions'.*Set count",
            {"count": "may impressions"},
        ),
        (
            "Search term,Keyword,Impr.\nred shoes,x,5\nboots,y,1\n",
            "'Search term' and 'Keyword'.*Set text",
            {"text": "Search term"},
        ),
        (
            "Wort,Menge\nred shoes,5\nboots,1\n",
            "'Wort', 'Menge'.*Set text",
            {"text": "Wort", "count": "Menge"},
        ),
        ("Wort,Count\nred shoes,5\nboots,1\n", "Set text.*'Wort', 'Count'", {"text": 1}),
        ("5,red shoes\n1,boots\n", "number from 1", {"text": 2, "count": 1}),
        ("red shoes,5,1\nboots,1,2\n", "number from 1", {"text": "1", "count": "2"}),
        ("red shoes\n" * 5 + "boots\n", '"lines"', {"format": "lines"}),
        (
            "Keyword,Searches\n" + "red shoes,1K\n" * 5 + "boots,2K\n",
            "line 2.*Set count",
            {"count": False},
        ),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(text, cause, options):
    with pytest.raises(ngramx.InputError, match=f"^log.csv.*{cause}"):
        read(write("log.csv", text))
    assert read("log.csv", **options) == PAIR


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("log.csv", {"count": "hits"}, "'hits' is not among the columns: 'query', 'count'"),
        ("log.csv", {"text": "count", "count": "count"}, "same column"),
        ("log.csv", {"text": ["query"]}, "name or number"),
        ("log.csv", {"format": "excel"}, '"parquet"'),
        ("log.csv", {"text": "query", "format": "lines"}, "columns of a table"),
        (["red"], {"count": "n"}, "columns of a table"),
    ],
)
def test_options_that_do_not_fit(source, options, cause):
    write("log.csv", "query,count\nred,1\n")
    with pytest.raises(ngramx.OptionError, match=cause):
        read(source, **options)


@pytest.mark.parametrize(
    "name",
    [
        "retry_count",
        "product_count",
        "retryCount",
        "term_count",
        "total_hits",
        "Clicks: Total Count",
        "Impressions (change)",
        "Impr. (Top) %",
    ],
)
def test_a_count_of_something_else_is_no_weight(name):
    assert read(write("log.csv", f"ts,query,{name}\n1,red,0\n2,blue,7\n")) == {"red": 1, "blue": 1}


@pytest.mark.parametrize(
    "name",
    [
        "Search Query Volume",
        "Monthly volume",
        "Impressioni",
        "Impressões",
        "Fréquence",
        "Кол-во",
        "Searches 2026",
        "Частота (шт.)",
        "count_star()",
        "Event count",
        "Среднее число запросов в месяц",
        "keyword_count",
        "size",
        "len",
        "0",
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_names_of_counts(name, index):
    rows = [["", "keyword", name], [0, "red shoes", 5], [1, "boots", 1]]
    counts = ngramx.count(write("log.csv", table(row[not index :] for row in rows)))
    assert (dict(counts), counts.info["columns"]) == (PAIR, [{"text": "keyword", "count": name}])


def test_a_size_among_other_columns_is_no_count():
    assert read(write("log.csv", "query,size,colour\nboots,9,red\n")) == {"boots": 1}


@pytest.mark.parametrize("names", [("query", "total_count"), ("raw_query", "count"), ("q", "len")])
def test_a_partial_match_is_always_recorded(names):
    path = parquet("log.parquet", **dict(zip(names, [["red"], [2]], strict=True)))
    assert ngramx.count(path).info["columns"] == [{"text": names[0], "count": names[1]}]


@pytest.mark.parametrize(
    "header",
    [
        "search_text,query_source",
        "searchString,query_latency_ms",
        "Häufigste Suchanfragen,Query ID",
    ],
)
def test_a_column_about_the_query_is_not_its_text(header):
    assert read(write("log.csv", f"{header}\nred,web\n")) == {"red": 1}


@pytest.mark.parametrize("query", [[["red"]], [7]])
def test_a_query_column_of_another_type_is_refused(query):
    path = parquet("log.parquet", query=query, country=["de"])
    with pytest.raises(ngramx.InputError, match=r"'query' is not a column of strings.*set text"):
        read(path)
    assert read(path, text="country") == {"de": 1}


@pytest.mark.parametrize(
    "header",
    ["Terme de recherche,Mot clé", "Termine di ricerca,Keyword", "Termo de pesquisa,Keyword"],
)
def test_a_search_term_ties_with_a_keyword_in_any_language(header):
    with pytest.raises(ngramx.InputError, match="could each be the text column"):
        read(write("log.csv", f"{header},Impr.\nred,bid,3\n"))
