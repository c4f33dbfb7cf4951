"""A table as a real tool saves it gives the queries of a clean one, or a clear error."""

import csv
import gzip
import io
import json
import lzma
import sys
import zipfile
from collections import Counter
from pathlib import Path

import ngramx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather
from running import command, files, python, saved, write

LOG = {"red shoes": 2304, 'a "tall" lamp': 41, "boots, size 9": 7, "сапоги": 3, "total war": 1}
PAIR = {"red shoes": 5, "boots": 1}


def read(source, **options):
    return dict(ngramx.count(source, **options))


def skipped(counts):
    return {why: lines for why, lines in counts.info["skipped"].items() if lines}


def table(rows, delimiter=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def body(row, mark=""):
    return [row(query, f"{n:,}".replace(",", mark)) for query, n in LOG.items()]


def parquet(name, **columns):
    with write(name, "").open("wb") as file:
        pq.write_table(pa.table(columns), file)
    return Path(name)


# The file's name, its content, the columns to be found, and the lines to be skipped.
EXPORTS = {
    "ads.csv": (
        table(
            [
                ["Search terms report"],
                ["May 1, 2026 - May 7, 2026"],
                ["Search term", "Match type", "Clicks", "Impr.", "Search impr. share"],
                *body(lambda query, n: [query, "Exact", 0, n, "4%"], ","),
                ["Total: Search terms", "", 0, "2,356", " --"],
                ["Total: Account"],
            ]
        ),
        ("Search term", "Impr."),
        {"header": 1, "title": 2, "total": 2},
    ),
    "status-first.csv": (
        table(
            [
                ["Keyword status", "Keyword", "Impr."],
                *body(lambda query, n: ["Enabled", query, n]),
                ["Total: Account", " --", " --"],
            ]
        ),
        ("Keyword", "Impr."),
        {"header": 1, "total": 1},
    ),
    "planner.csv": (
        table(
            [
                ["Keyword Stats 2026-05-08"],
                ["Keyword", "Currency", "Avg. monthly searches", "Searches: Apr 2026"],
                *body(lambda query, n: [query, "EUR", "" if n == "1" else n, 10]),
            ],
            "\t",
        ).encode("utf-16"),
        ("Keyword", "Avg. monthly searches"),
        {"header": 1, "title": 1},
    ),
    "console.csv": (
        table(
            [["Top queries", "Clicks", "Impressions"], *body(lambda query, n: [query, 1, n])]
        ).rstrip(),
        ("Top queries", "Impressions"),
        {"header": 1},
    ),
    "german.csv": (
        "\ufeffsep=;\r\n;;\r\n"
        + table(
            [["QUERY", "COUNT", "Anteil"], *body(lambda query, n: [query, n, "0,5"], ".")],
            ";",
            "\r\n",
        ),
        ("QUERY", "COUNT"),
        {"header": 1, "title": 1},
    ),
    "wordstat.csv": (
        table(
            [
                ["Запросы со словами", "Число запросов", "Топ запросов, май, все регионы"],
                *body(lambda query, n: [query, n, ""], "\xa0"),
            ],
            ";",
            "\r",
        ),
        ("Запросы со словами", "Число запросов"),
        {"header": 1},
    ),
    "sheet.tsv": (
        table([["Account:", "7"], ["Query", "Count"], *LOG.items(), ["Total", 2356]], "\t"),
        ("Query", "Count"),
        {"header": 1, "title": 1, "total": 1},
    ),
    "r.tsv": (
        table([["query", "n"], *LOG.items()], "\t", quoting=csv.QUOTE_NONNUMERIC),
        ("query", "n"),
        {"header": 1},
    ),
    "pandas.csv": (
        table([["", "searchQuery", "query_count"], *body(lambda query, n: [0, query, n + ".0"])]),
        ("searchQuery", "query_count"),
        {"header": 1},
    ),
    "joined.csv": (
        "".join(table([["query", "count"], row]) for row in LOG.items()),
        ("query", "count"),
        {"header": 5},
    ),
    "plain.tsv": (
        table([["query", "count"], *LOG.items()], "\t"),
        ("query", "count"),
        {"header": 1},
    ),
    "headerless.csv": (table(LOG.items()), None, {}),
    "titled.tsv": ("May report\t\n\t\n" + table(LOG.items(), "\t"), None, {"empty": 1, "title": 1}),
    "grouped.tsv": (table(body(lambda query, n: [query, n], ","), "\t"), None, {}),
    "events.jsonl": (
        "\n".join(json.dumps({"id": 7, "query": query, "count": n}) for query, n in LOG.items()),
        ("query", "count"),
        {},
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_queries_and_says_how(name):
    content, columns, lines = EXPORTS[name]
    counts = ngramx.count(write(name, content))
    assert (dict(counts), skipped(counts)) == (LOG, lines)
    assert [(each["text"], each["count"]) for each in counts.info["columns"]] == [columns] * bool(
        columns
    )
    assert files() == [name]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_may_be_compressed_or_open(name):
    content, model = write(name, EXPORTS[name][0]).read_bytes(), ngramx.train(LOG)
    expected = saved(ngramx.train(name))
    assert saved(ngramx.train(write(name + ".xz", lzma.compress(content)), threads=3)) == expected
    with Path(name).open("rb") as file:
        assert saved(ngramx.train(file, memory="32MB")) == expected
    assert model.perplexity(name) == model.perplexity(LOG)


def test_the_columns_stay_with_a_model_and_with_counts():
    write("logs/a.csv", EXPORTS["ads.csv"][0]), write("logs/b.csv", "q,day\nred,1\n")
    ngramx.count("logs", output="all.ngc")
    ngramx.train("all.ngc", output="model.ngx")
    columns = [{"text": "Search term", "count": "Impr."}, {"text": "q", "count": None}]
    assert ngramx.load("model.ngx").info["columns"] == columns
    forwards = [Path("logs/a.csv"), Path("logs/b.csv")]
    assert saved(ngramx.train(forwards)) == saved(ngramx.train(forwards[::-1]))
    assert b"logs" not in Path("model.ngx").read_bytes()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'query\nred shoes\nboots, size 9\n\n"a, b"\nquery\n',
            ["red shoes", "boots, size 9", "a, b", "query"],
        ),
        ("Keyword\nred; blue\nkeyword, research\n", ["red; blue", "keyword, research"]),
        ("query,\nred,\nblue,\n", ["red", "blue"]),
        ("query,position,word_count\nred shoes,4,2\n", ["red shoes"]),
        ("query,page\nkeyword,home\nred,sale\n", ["keyword", "red"]),
        ("keyword,1\nquery,1\nsearch term,\n", ["keyword", "query", "search term"]),
        ("q,n\nNULL,1\nNA,1\n007,1\ntrue,1\n1.50,1\n", ["null", "na", "007", "true", "1.50"]),
        ("q,n\n#tag,1\n'tis',1\n12\" pizza,1\na\\,1\n", ["#tag", "'tis'", '12" pizza', "a\\"]),
        ("q,n\ntotal: war,1\nTotal Recall,1\nTotal,1\n", ["total: war", "total recall", "total"]),
        ('"Odd" title\nq,n\n"red\n\nshoes",1\n  \n', ["red shoes"]),
        ("id,query,rank,url\n1,a\n2,b,1,x\n3,c\n", ["a", "b", "c"]),
        ("query,count\nred,1\nTotal,\n", ["red"]),
        ("a, b\t1\nquery, count\t1\n", ["a, b", "query, count"]),
        ("query,count\n", []),
        ("\n", []),
        ("", []),
    ],
)
def test_queries_are_neither_lost_nor_changed(text, expected):
    assert read(write("log.csv", text)) == Counter(expected)


@given(
    st.lists(st.tuples(st.text(" ,;|\t\n\"'\\#aя0"), st.integers(0, 10**6)), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves_comes_back(rows, delimiter, quoting):
    path = write("log.csv", table([("query", "count"), *rows], delimiter, quoting=quoting))
    assert read(path) == read(rows)


@pytest.mark.parametrize("row", ["{}\t{}", "{}\t{}\tweb"])
def test_quotes_in_a_tsv_file_are_part_of_the_query(row):
    queries = {'"red shoes"': 3, '12" pizza': 2, '"open': 4, '"a" or "b"': 1}
    lines = [row.format(*pair) for pair in [("query", "count"), *queries.items()]]
    assert read(write("log.tsv", "\n".join(lines))) == queries


def test_a_long_tsv_file_may_end_in_a_bare_total():
    assert read(write("log.tsv", "red\t2\n" * 50_000 + "Total\t100000\n")) == {"red": 100_000}


def test_a_plain_tsv_file_needs_no_duckdb():
    write("log.tsv", "query\tcount\nred\t1,200\nTotal: all\t1,200\n")
    code = "import sys, ngramx; print(dict(ngramx.count('log.tsv')), 'duckdb' in sys.modules)"
    assert python(code).stdout.strip() == "{'red': 1200} False"


@pytest.mark.parametrize(
    ("name", "row"), [("log.csv", 'q,n\nred,"{}"'), ("log.tsv", "q\tn\nred\t{}")]
)
class TestCounts:
    @pytest.mark.parametrize(
        "cell",
        [
            "12000",
            " 12000 ",
            "12,000",
            "12.000",
            "12 000",
            "12\u202f000",
            "12000.0",
            "12.000,00",
            "1.2e4",
        ],
    )
    def test_spellings(self, name, row, cell):
        assert read(write(name, row.format(cell))) == {"red": 12000}

    @pytest.mark.parametrize(
        "cell",
        [
            "1K – 10K",
            "-3",
            "1.5",
            "0.500",
            "12,34",
            "1,234.567",
            "1234,567",
            "<10",
            "NaN",
            "5%",
            "1e-3",
        ],
    )
    def test_no_whole_number(self, name, row, cell):
        with pytest.raises(ngramx.InputError, match=f'^{name}, line 2: the count "{cell}" is not'):
            read(write(name, row.format(cell)))

    def test_empty_is_once_and_zero_is_skipped(self, name, row):
        assert read(write(name, row.format(""))) == {"red": 1}
        assert skipped(ngramx.count(write(name, row.format("0")))) == {"header": 1, "zero_count": 1}


@pytest.mark.parametrize("before", [0, 150_000])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"red,many,x", '"many" is not a whole number'),
        (b"boots, size 9,3,x", "more cells"),
        (b"red,14", "cut short"),
        (b'"red" shoes,1,x', "opens with a quote"),
        (b'"red sho', "opens with a quote"),
        (b'red,1,"x\nblue,1,x', "opens with a quote"),
        (b"caf\xe9,1,x", "0xe9.*encoding.*skip_bad_bytes"),
    ],
)
def test_a_bad_row_is_named_by_its_line(before, row, cause):
    start = b'Report\n\nquery,count,page\n"two\nlines",1,x\n\n' + b"blue,1,x\n" * before
    with pytest.raises(ngramx.InputError, match=f"^log.csv, line {before + 7}: .*{cause}"):
        ngramx.train(write("log.csv", start + row + b"\n"), output="model.ngx")
    assert files() == ["log.csv"]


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


def test_rows_above_a_stray_header_are_not_taken_for_titles():
    with pytest.raises(ngramx.InputError, match=r'line 2: the count "count"'):
        read(write("sorted.csv", "boots,1\nquery,count\nred shoes,5\n"))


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


def test_json_keys_may_come_late_and_values_keep_their_spelling():
    lines = ['{"query": "red"}'] * 30_000 + ["", '{"query": 7}', '{"query": null}', "{}"]
    lines += ['{"query": "null", "count": 4.0}', '{"query": "a\\nb", "count": "1,200"}']
    assert read(write("log.jsonl", "\n".join(lines))) == {
        "red": 30_000,
        "7": 1,
        "null": 4,
        "a b": 1200,
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"query": "red", "count": 1.457}', "not a whole number"),
        ('{"query": "red", "count": -1}', "not a whole number"),
        ('{"query": "red", "count": true}', "not a whole number"),
        ('{"query": ["red"]}', "a list or an object"),
        ('{"query": "re', "JSON object"),
        ('["red", 1]', "JSON object"),
    ],
)
def test_a_bad_json_line_is_named(line, cause):
    with pytest.raises(ngramx.InputError, match=f"^log.jsonl, line 3: .*{cause}"):
        read(write("log.jsonl", '{"query": "blue", "count": 1}\n\n' + line))


def test_a_folder_of_parquet_parts():
    parquet("logs/day=1/part-0.snappy.parquet", query=["red shoes", None], count=[4, 2])
    parquet("logs/day=2/part-0.parquet", Count=[None, 1.0], Query=["red shoes", "boots"])
    parquet("logs/day=2/part-1.parquet", query=pa.array([], pa.string()))
    write("logs/_SUCCESS", "")
    assert read("logs") == PAIR


def test_a_bad_parquet_file_is_named():
    with pytest.raises(ngramx.InputError, match=r"^log.parquet, row 2: the count -1"):
        read(parquet("log.parquet", query=["a", "b"], count=[1, -1]))
    with pytest.raises(ngramx.InputError, match=r"^cut.parquet: "):
        read(write("cut.parquet", Path("log.parquet").read_bytes()[:-20]))
    with pytest.raises(ngramx.InputError, match=r"^day.parquet: .*column of counts"):
        read(parquet("day.parquet", query=["a"], count=[True]))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
@pytest.mark.parametrize("stem", ["a*", "a[b]", "a?", "a\\[b]", "a'); --", "http:/a"])
def test_names_stay_text(stem):
    column = 'it\'s "a"/~.$*; --'
    for name, query in [("ab", "other"), (stem, "red")]:
        parquet(name + ".parquet", **{column: [query], "x": ["y"]})
        write(name + ".csv", table([[column, "x"], [query, "y"]]))
        write(name + ".jsonl", json.dumps({column: query, "x": "y"}))
    for suffix in ".parquet", ".csv", ".jsonl":
        assert read(stem + suffix, text=column) == {"red": 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.txt", "red\n{0}\nblue\n{0}"),
        ("log.tsv", "red\t1\r{0}\t5\rblue\t1\r{0}\t2"),
        ("log.csv", "q,n\r\nred,1\r\n{0},5\r\n{0},5\r\nblue,1\r\n"),
        ("log.jsonl", '{{"q": "{0}"}}\n{{"q": "red"}}\n{{"q": "{0}"}}\n{{"q": "blue"}}'),
    ],
)
@pytest.mark.parametrize(
    ("bad", "codec"), [("caf\xe9", "latin-1"), ("a\0", "utf-8"), ("\ud800", "utf-16")]
)
def test_lines_with_bad_bytes_can_be_skipped_and_counted(name, text, bad, codec):
    write(name, text.format(bad).encode(codec, "surrogatepass"))
    with pytest.raises(ngramx.InputError, match=f"{name}, line .*skip_bad_bytes"):
        read(name)
    counts = ngramx.count(name, skip_bad_bytes=True)
    assert (dict(counts), skipped(counts)["bad_bytes"]) == ({"red": 1, "blue": 1}, 2)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [("log.csv", "q,body\n", 'red,"""{}"\n'), ("log.jsonl", "", '{{"q": "red", "body": "{}"}}\n')],
)
def test_long_rows_take_the_memory_that_they_need(name, header, row):
    path = write(name, header + row.format("x" * 30_000) * 2500)
    assert read(path, memory="4GB") == {"red": 2500}
    with pytest.raises(ngramx.BudgetError, match=f"{name}.*raise memory"):
        read(path, memory="32MB")
    path.unlink()


def test_a_table_takes_an_encoding():
    path = write("log.csv", "Фраза;Частота\nсапоги;3\n".encode("cp1251"))
    assert read(path, encoding="cp1251") == {"сапоги": 3}


def test_tables_and_text_mix_in_one_folder():
    for n in range(6):
        write(f"logs/{n}.txt", "red\n")
        write(f"logs/{n}.csv.gz", gzip.compress(b"q,n\nred,10\n"))
        write(f"logs/{n}.tsv", "red\t100\n")
    assert read("logs", threads=3) == read("logs", threads=1) == {"red": 666}


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])
def test_a_table_on_standard_input(format):
    content = {
        "csv": "a,b\nred,3\n",
        "tsv": "a\tb\nred\t3\n",
        "jsonl": '{"a": "red", "b": 3}',
        "parquet": parquet("log.parquet", a=["red"], b=[3]).read_bytes(),
    }[format]
    command("count", "--format", format, "--text=a", "--count=b", "-o", "out.ngc", stdin=content)
    assert read("out.ngc") == {"red": 3}


@pytest.mark.parametrize("name", ["ads.csv", "planner.csv", "headerless.csv", "events.jsonl"])
def test_a_table_with_no_extension_is_not_taken_for_lines(name):
    with pytest.raises(ngramx.InputError, match="Set format to") as caught:
        read(write("export", EXPORTS[name][0]))
    assert read("export", format=str(caught.value).split('"')[1]) == LOG


def test_parquet_with_no_extension_is_named():
    with pytest.raises(ngramx.InputError, match='set format to "parquet"'):
        read(parquet("export", query=["red"]))


def test_prose_is_not_taken_for_a_table():
    assert (
        len(read(write("poem.txt", 'one, two,\n"three," I said; four\nfive, six\n7,000 more\n')))
        == 4
    )


def test_the_summary_names_the_columns_and_the_skips():
    write("ads.csv", EXPORTS["ads.csv"][0].encode() + b"\xff\n")
    summary = command("train", "ads.csv", "-o", "model.ngx", "--skip-bad-bytes").stderr
    assert "text from 'Search term', counts from 'Impr.'" in summary
    assert "1 header, 2 title, 2 total, 1 with bad bytes" in summary


def test_score_answers_each_line_or_refuses(demo):
    demo.save("model.ngx")
    write("log.tsv", "query\tcount\nred\t\n\nTotal: all\t1\n")
    assert command("score", "model.ngx", "log.tsv").stdout.count("\n") == 4
    done = command("score", "model.ngx", write("log.csv", "q,n\nred,1\n"), status=1)
    assert "line for line" in done.stderr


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


@pytest.mark.parametrize(
    "label",
    [
        "Totale: account",
        "Totaal:",
        "Итого (аккаунт)",
        "Итого и средние",
        "Общий итог",
        "Gesamtergebnis",
        "Total - search terms",
    ],
)
@pytest.mark.parametrize(("name", "delimiter"), [("log.csv", ","), ("log.tsv", "\t")])
def test_totals_in_other_words(label, name, delimiter):
    rows = [("query", "count"), ("total war", 2), ("Total-Gym", 1), (label, 90)]
    assert read(write(name, table(rows, delimiter))) == {"total war": 2, "total-gym": 1}


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.csv", "Query,Count\na,2\nb,1\nTotal,3\n" * 20, {}, {"a": 40, "b": 20}),
        ("a.csv", "Query,Count\n" + "a,2\nb,1\nTotal,3\n" * 2, {}, {"a": 4, "b": 2}),
        ("a.csv", "q,n\na,2\nb,1\nTotal,3\nc,1\n", {}, {"a": 2, "b": 1, "total": 3, "c": 1}),
        ("a.csv", "ts,query\n1,a\n2,query\n" * 2, {}, {"a": 2, "query": 2}),
        ("a.csv", "query,ts\na,1\nquery,2\n" * 2, {}, {"a": 2, "query": 2}),
        ("a.csv", "0,1\na,2\nb,1\n" * 2, {}, {"a": 4, "b": 2}),
        ("a.csv", ",0,1\n0,a,2\n1,b,1\n", {"text": 2, "count": 3}, {"a": 2, "b": 1}),
        ("a.csv", "Report\n\nKeyword\na\n", {"text": "Keyword"}, {"a": 1}),
        (
            "a.tsv",
            "2026-01-01\tblood count\n2026-01-02\ta\n",
            {"text": 2},
            {"blood count": 1, "a": 1},
        ),
        ("a.tsv", "2026-01-01\tkeyword\n2026-01-02\ta\n", {"text": 2}, {"keyword": 1, "a": 1}),
        ("a.tsv", "ann\tvolume\nbob\ta\n", {"text": 2}, {"volume": 1, "a": 1}),
        ("a.tsv", 'query\tcount\n""\t4\n"#tag x"\t2\n', {}, {"#tag x": 2}),
        ("a.tsv", 'query\n""\n"a\tb"\n"c d"\ne\nf\n', {}, {"a b": 1, '"c d"': 1, "e": 1, "f": 1}),
        ("a.tsv", 'query\tcount\n"12\\" pizza"\t3\n', {}, {'12" pizza': 3}),
        ("a.csv", 'query,count\n"12\\" pizza",3\nb,1\n', {}, {'12" pizza': 3, "b": 1}),
        ("a.csv", '"12\\" pizza",3\nb,1\n', {}, {'12" pizza': 3, "b": 1}),
        ("a.csv", 'q,n\n"a 1\\"",3\nb,4\n"a 2\\"",5\n', {}, {'a 1"': 3, "b": 4, 'a 2"': 5}),
        ("a.csv", 'q,n\n"a, b\\",3\n', {}, {"a, b\\": 3}),
    ],
)
def test_files_as_programs_write_and_join_them(name, text, options, expected):
    assert read(write(name, text), **options) == expected


def test_a_header_may_come_again_far_into_a_plain_log():
    counts = ngramx.count(write("log.tsv", ("\ufeffquery\tcount\n" + "a\t1\n" * 100_000) * 2))
    assert (dict(counts), skipped(counts)) == ({"a": 200_000}, {"header": 2})


def test_spark_may_first_escape_a_quote_far_in():
    text = "query,count\n" + "a,1\n" * 300_000 + '"12\\" pizza",3\n'
    assert read(write("log.csv", text)) == {"a": 300_000, '12" pizza': 3}


@pytest.mark.parametrize("options", [{}, {"text": "query"}])
@pytest.mark.parametrize("name", ["logs/0.json", "logs/2.json"])
def test_a_json_part_may_have_only_null_queries(name, options):
    write("logs/1.json", '{"query": "red", "count": 2}')
    write(name, '{"count": 3}')
    counts = ngramx.count("logs", **options)
    assert (dict(counts), skipped(counts)) == ({"red": 2}, {"empty": 3})
    write(name, '{"body": "blue"}')
    with pytest.raises(ngramx.Error, match=f"^{name}: .*text.*'body'"):
        read("logs", **options)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "red shoes\nboots\n\nkeywords\nhats\n", 'Set text.*"lines"'),
        ("a.txt", "3;обувь\n4;сапоги\n5;носки\n", '"csv"'),
        ("a.tsv", 'query\nc\n"a\nb"\n', 'line 3: .*"csv"'),
        ("a.tsv", 'ts\tquery\n1\ta\n2\t"b\tc"\n', 'line 3: .*"csv"'),
        ("a.json", '[{"query": "a"}]', "lines=True"),
        ("a.json", '{"query": {"0": "a"}}', "lines=True"),
        pytest.param("a.json", json.dumps([{"query": "a"}] * 100_000), "lines=True", id="long"),
    ],
)
def test_an_error_names_the_true_cause(name, text, cause):
    with pytest.raises(ngramx.InputError, match=cause):
        read(write(name, text))


@pytest.mark.parametrize("skip", [False, True])
def test_an_archive_or_a_feather_file_is_named(skip):
    with zipfile.ZipFile("log.csv.zip", "w") as archive:
        archive.writestr("log.csv", "query\nred\n")
    feather.write_feather(pa.table({"query": ["red"]}), "log.feather")
    for name, cause in ("log.csv.zip", "zip archive"), ("log.feather", "Feather"):
        with pytest.raises(ngramx.InputError, match=cause):
            read(name, skip_bad_bytes=skip)


def test_the_readers_are_imported_only_for_a_table():
    code = """
import sys, ngramx
ngramx.train(["red"]).score_batch(["red"])
print(*(name for name in sys.modules if name.startswith("ngramx._tables.") or name == "csv"))
"""
    assert python(code).stdout.split() == ["ngramx._tables.names"]
