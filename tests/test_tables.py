"""A table as a real tool saves it gives the queries of a clean one, or a clear error."""

import csv
import gzip
import json
import lzma
from collections import Counter
from pathlib import Path

import ngramx
import pytest
from corpora import table
from running import command, files, read, saved, skipped, write

LOG = {"red shoes": 2304, 'a "tall" lamp': 41, "boots, size 9": 7, "сапоги": 3, "total war": 1}


def body(row, mark=""):
    return [row(query, f"{n:,}".replace(",", mark)) for query, n in LOG.items()]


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


def test_a_long_tsv_file_may_end_in_a_bare_total():
    assert read(write("log.tsv", "red\t2\n" * 50_000 + "Total\t100000\n")) == {"red": 100_000}


@pytest.mark.parametrize("end", ["", "\n", "\r\n\r\n", "\nGrand total\t100000\n"])
@pytest.mark.parametrize("pack", [gzip.compress, lambda it: it.decode().encode("utf-16")])
def test_a_sum_at_an_end_that_only_the_engine_sees_is_never_counted(pack, end):
    rows = "red\t2\n" * 50_000 + "Total\t100000"
    log = write("log.tsv", pack(f"{rows}{end}".encode()))
    with pytest.raises(ngramx.InputError, match="may be its total"):
        read(log)
    assert read(log, format="csv") == {"red": 100_000}
    assert read(log, format="counts-last") == {"red": 100_000, "total": 100_000}
    assert read(write("log.tsv", pack(f"{rows}\nred\t1{end}".encode())))["total"] == 100_000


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


def test_rows_above_a_stray_header_are_not_taken_for_titles():
    with pytest.raises(ngramx.InputError, match=r'line 2: the count "count"'):
        read(write("sorted.csv", "boots,1\nquery,count\nred shoes,5\n"))


@pytest.mark.parametrize("name", ["ads.csv", "planner.csv", "headerless.csv", "events.jsonl"])
def test_a_table_with_no_extension_is_not_taken_for_lines(name):
    with pytest.raises(ngramx.InputError, match="Set format to") as caught:
        read(write("export", EXPORTS[name][0]))
    assert read("export", format=str(caught.value).split('"')[1]) == LOG


def test_the_summary_names_the_columns_and_the_skips():
    write("ads.csv", EXPORTS["ads.csv"][0].encode() + b"\xff\n")
    summary = command("train", "ads.csv", "-o", "model.ngx", "--skip-bad-bytes").stderr
    assert "text from 'Search term', counts from 'Impr.'" in summary
    assert "1 header, 2 title, 2 total, 1 with bad bytes" in summary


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
