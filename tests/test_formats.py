"""CSV, TSV, JSON Lines and Parquet files are parsed exactly, or refused with the cause."""

import csv
import gzip
import json
import sys
import zipfile
from pathlib import Path

import ngramx
import pyarrow as pa
import pytest
from corpora import parquet, table
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather
from running import command, files, python, read, skipped, write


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


def test_spark_may_first_escape_a_quote_far_in():
    text = "query,count\n" + "a,1\n" * 300_000 + '"12\\" pizza",3\n'
    assert read(write("log.csv", text)) == {"a": 300_000, '12" pizza': 3}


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


def test_a_folder_of_parquet_parts():
    parquet("logs/day=1/part-0.snappy.parquet", query=["red shoes", None], count=[4, 2])
    parquet("logs/day=2/part-0.parquet", Count=[None, 1.0], Query=["red shoes", "boots"])
    parquet("logs/day=2/part-1.parquet", query=pa.array([], pa.string()))
    write("logs/_SUCCESS", "")
    assert read("logs") == {"red shoes": 5, "boots": 1}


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


def test_parquet_with_no_extension_is_named():
    with pytest.raises(ngramx.InputError, match='set format to "parquet"'):
        read(parquet("export", query=["red"]))


def test_prose_is_not_taken_for_a_table():
    assert (
        len(read(write("poem.txt", 'one, two,\n"three," I said; four\nfive, six\n7,000 more\n')))
        == 4
    )


def test_score_answers_each_line_or_refuses(demo):
    demo.save("model.ngx")
    write("log.tsv", "query\tcount\nred\t\n\nTotal: all\t1\n")
    assert command("score", "model.ngx", "log.tsv").stdout.count("\n") == 4
    done = command("score", "model.ngx", write("log.csv", "q,n\nred,1\n"), status=1)
    assert "line for line" in done.stderr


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


def test_a_plain_tsv_file_needs_no_duckdb():
    write("log.tsv", "query\tcount\nred\t1,200\nTotal: all\t1,200\n")
    code = "import sys, ngramx; print(dict(ngramx.count('log.tsv')), 'duckdb' in sys.modules)"
    assert python(code).stdout.strip() == "{'red': 1200} False"


def test_the_readers_are_imported_only_for_a_table():
    code = """
import sys, ngramx
ngramx.train(["red"]).score_batch(["red"])
print(*(name for name in sys.modules if name.startswith("ngramx._sources.tables") or name == "csv"))
"""
    assert python(code).stdout.split() == []
