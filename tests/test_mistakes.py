"""Easy mistakes give the right model or a clear error, and never a wrong model."""

import csv
import gzip
from pathlib import Path

import ngramx
import pytest
from running import command, files, posix_only, read, write


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a b\t5\nc\t1\n", "counts-last"),
        ("      5 a b\n      1 c\n", "counts-first"),
        ("500\tdownload without sms\n7\tred shoes\n9\tboots\n", "counts-first"),
        ("9000000 facebook\n9500000 youtube\n8000000 mail\n", "counts-first"),
        ("900 facebook\n40 youtube\n40 mail\n3 red shoes\n", "counts-first"),
        ("red shoes\t500.0\nboots\t3.0\n", "columns"),
        ("red shoes\t500\t1\nboots\t3\t2\n", "columns"),
        ("142\tred shoes\t2006-03-01\n142\tboots\t2006-03-02\n", "columns"),
    ],
)
def test_numbers_beside_queries_are_not_taken_as_words(text, advice):
    for call in ngramx.count, ngramx.train:
        with pytest.raises(ngramx.InputError, match=f"log.txt .*{advice}"):
            call(write("log.txt", text))
    model = ngramx.train("log.txt", format="lines")
    assert all(word in model for word in text.split())
    assert len(ngramx.count("log.txt", format="lines")) == text.count("\n")


@pytest.mark.parametrize(
    "text", ["2024 taxes\n7 wonders\n", "2024 tax\n10 main st\n401 k\n7 wonders\n"]
)
def test_queries_may_start_with_numbers(text):
    assert read(write("log.txt", text)) == dict.fromkeys(text.splitlines(), 1)


def test_a_third_column_is_not_part_of_the_query():
    with pytest.raises(ngramx.InputError, match=r"line 1: .*more columns"):
        ngramx.count(write("log.txt", "142\tred shoes\t2006-03-01\n"), format="counts-first")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheets_quotes_and_floats_are_undone(quoting):
    queries = {'a "kinked" hose': 40, '"exact phrase"': 2, '55" tv': 7}
    with Path("log.tsv").open("w", newline="") as file:
        rows = [("query", "count"), *((query, float(n)) for query, n in queries.items())]
        csv.writer(file, delimiter="\t", quoting=quoting).writerows(rows)
    assert dict(ngramx.count("log.tsv")) == queries


def test_quotes_that_people_typed_stay():
    queries = {'"exact phrase"': 2, '"a" or "b"': 3}
    write("log.tsv", "".join(f"{query}\t{n}\n" for query, n in queries.items()))
    assert dict(ngramx.count("log.tsv")) == queries


def test_a_missing_first_count_is_not_a_header():
    with pytest.raises(ngramx.InputError, match=r"line 1: .*NaN"):
        ngramx.count(write("log.tsv", "red shoes\tNaN\nboots\t3\n"))


def test_a_file_open_in_text_mode_is_read_as_its_path_is():
    Path("log.tsv.gz").write_bytes(gzip.compress("ёж\t500\n".encode()))
    with gzip.open("log.tsv.gz", "rt", encoding="utf-8") as file:
        assert dict(ngramx.count(file)) == {"ёж": 500}
    with write("log.txt", "a\t5\n").open() as file, pytest.raises(ngramx.InputError, match="count"):
        ngramx.count(file)


def test_counting_into_the_source_folder_again_adds_nothing():
    write("logs/a.txt", "red shoes\n")
    ngramx.count("logs", output="logs/total.ngc")
    with pytest.raises(ngramx.InputError, match="twice"):
        ngramx.count("logs", output="logs/total.ngc")
    with pytest.raises(ngramx.OptionError, match="also an input"):
        ngramx.count("logs/*.ngc", output="logs/total.ngc")
    with pytest.raises(ngramx.OptionError, match="also an input"):
        ngramx.train("logs/total.ngc", output="logs/total.ngc")
    assert dict(ngramx.Counts.load("logs/total.ngc")) == {"red shoes": 1}


@posix_only
@pytest.mark.parametrize("source", ["logs", "logs/*", "logs/**/part-*"])
def test_links_and_sparks_own_files_add_nothing(source):
    write("logs/part-0", "red shoes\n")
    write("logs/_temporary/part-0", "red shoes\n")
    write("logs/_committed", "{}\n")
    Path("logs/part-latest").symlink_to("part-0")
    assert dict(ngramx.count(source)) == {"red shoes": 1}
    assert dict(ngramx.count("logs/_temporary/*")) == {"red shoes": 1}


@pytest.mark.parametrize("names", [["logs"], ["logs/*.txt"], ["logs/a.txt", "logs/typo.txt"]])
def test_a_list_of_names_is_not_taken_as_queries(names):
    write("logs/a.txt", "red shoes\n")
    with pytest.raises(ngramx.InputError, match="Path"):
        ngramx.train(names)


def test_an_unset_shell_variable_is_not_the_current_folder():
    write("log.txt", "red shoes\n")
    assert "invalid path" in command("count", "", "-o", "x.ngc", status=2).stderr


@pytest.mark.parametrize("name", ["m.arpa", "M.ARPA.gz", "m.lm"])
def test_a_binary_is_never_written_under_an_arpa_name(demo, name):
    for write_it in (
        lambda: ngramx.train(["a"], output=name),
        lambda: ngramx.count(["a"], output=name),
        lambda: ngramx.count(["a"]).save(name),
        lambda: ngramx.mix([demo], output=name),
        lambda: demo.prune(1e-5, output=name),
        lambda: demo.plain(output=name),
        lambda: demo.save(name),
    ):
        with pytest.raises(ngramx.OptionError, match="to_arpa"):
            write_it()
    assert files() == []


def test_kenlms_habits_are_told_what_to_write_instead(demo):
    with pytest.raises(ngramx.OptionError, match=r"load.*ngramx\.kenlm"):
        ngramx.Model("m.arpa")
    with pytest.raises(FileNotFoundError, match="put queries in a list"):
        demo.perplexity("new york city")
    assert "--order 5" in command("train", "-o", 5, stdin="a", status=1).stderr
    assert "commas" in command("train", "-o", "m.ngx", "--prune", 0, 0, 1, status=2).stderr
    demo.to_arpa("m.arpa")
    command("convert", "m.arpa", "-o", "m.arpa.bin")
    assert Path("m.arpa.bin").read_bytes().startswith(b"\x89NGX")


def test_score_keeps_a_line_for_each_that_it_passes_over(demo):
    demo.save("m.ngx")
    lines = command("score", "m.ngx", "--skip-bad-bytes", stdin=b"a\n\xff\nb\n").stdout.splitlines()
    assert lines == [f"{demo.score('a')}\ta", "NaN\t", f"{demo.score('b')}\tb"]
