"""Easy mistakes give the right model or a clear error, and never a wrong model."""

import csv
import gc
import gzip
import signal
import sys
from pathlib import Path

import ngramx
import pytest
from running import command, write

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and timers")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("500\tdownload without sms\n7\tred shoes\n9\tboots\n", "counts-first"),
        ("9000000 facebook\n9500000 youtube\n8000000 mail\n", "counts-first"),
        ("900 facebook\n40 youtube\n40 mail\n3 red shoes\n", "counts-first"),
        ("red shoes\t500.0\nboots\t3.0\n", "columns"),
        ("red shoes\t500\t1\nboots\t3\t2\n", "columns"),
        ("142\tred shoes\t2006-03-01\n142\tboots\t2006-03-02\n", "columns"),
    ],
)
def test_numbers_beside_queries_are_not_taken_as_words(text, advice):
    with pytest.raises(ngramx.InputError, match=f"log.txt .*{advice}"):
        ngramx.count(write("log.txt", text))
    assert len(ngramx.count("log.txt", format="lines")) == text.count("\n")


def test_queries_may_start_with_numbers():
    assert len(ngramx.count(write("log.txt", "2024 tax\n10 main st\n401 k\n7 wonders\n"))) == 4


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


def test_counts_hold_any_query():
    queries = {"a\0b": 2, "\ufeff": 1, "12 34": 3}
    ngramx.count(queries, tokenizer="verbatim", output="all.ngc")
    assert dict(ngramx.count("all.ngc")) == queries


def test_a_marker_counts_only_at_its_own_edge():
    model = ngramx.train({"red shoes": 3, "dark red boots": 2})
    phrases = ["red", "<S> red", "</s> red", "red <s>", "red </S>", "boots </S>", "<s> </s>"]
    assert list(map(model.count, phrases)) == [5, 3, 0, 0, 0, 2, 0]
    assert "</s> red" not in model


@posix_only
def test_a_signal_stops_a_listing_of_ngrams():
    def interrupt(*_):
        raise InterruptedError

    ngrams, rows = ngramx.train(f"a {i} b {i}" for i in range(100_000)).ngrams(3), []
    previous = signal.signal(signal.SIGALRM, interrupt)
    # An exception is lost if it is raised in one of Hypothesis's callbacks from the collector.
    gc.disable()
    try:
        with pytest.raises(InterruptedError):
            signal.setitimer(signal.ITIMER_REAL, 0.001)
            rows.extend(ngrams)
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, previous)
    assert len(rows) < len(ngrams)


def test_an_unset_shell_variable_is_not_the_current_folder():
    write("log.txt", "red shoes\n")
    assert "invalid path" in command("count", "", "-o", "x.ngc", status=2).stderr
