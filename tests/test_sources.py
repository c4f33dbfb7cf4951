"""Every way to hand over a log gives the same queries."""

import bz2
import codecs
import gzip
import io
import lzma
from collections import Counter
from compression import zstd
from itertools import count
from pathlib import Path

import ngramx
import numpy as np
import pytest
from running import files, python, read, saved, skipped, write

QUERIES = ["red shoes", "скачать без смс", "red shoes", "boots"]
EXPECTED = Counter(QUERIES)
TEXT = "".join(query + "\n" for query in QUERIES)


COMPRESS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd.compress,
}


class Trickle(io.RawIOBase):
    """A pipe at its worst: one byte a read."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size=-1):
        return self.data.read(1)


SOURCES = {
    "name": lambda: str(write("log.txt", TEXT)),
    "path": lambda: write("log.txt", TEXT),
    "name like a glob": lambda: str(write("log[1].txt", TEXT)),
    "paths": lambda: [write(f"{n}.txt", query) for n, query in enumerate(QUERIES)],
    "binary file": lambda: io.BytesIO(TEXT.encode()),
    "text file": lambda: io.StringIO(TEXT),
    "gzip file": lambda: gzip.open(io.BytesIO(gzip.compress(TEXT.encode()))),  # noqa: SIM115
    "trickle": lambda: Trickle(TEXT.replace("\n", "\r\n").encode()),
    "compressed trickle": lambda: Trickle(lzma.compress(TEXT.encode())),
    "list": lambda: QUERIES,
    "generator": lambda: (query for query in QUERIES),
    "array": lambda: np.array(QUERIES),
    "mapping": lambda: EXPECTED,
    "pairs": lambda: list(EXPECTED.items()),
    "mixed": lambda: [["red shoes", np.int64(2)], ("скачать без смс", 1.0), "boots"],
}


@pytest.mark.parametrize("kind", SOURCES)
def test_each_kind_of_source_gives_the_same_model(kind):
    expected = ngramx.train(QUERIES)
    assert saved(ngramx.train(SOURCES[kind]())) == saved(expected)
    assert expected.perplexity(SOURCES[kind]()) == expected.perplexity(QUERIES)


def test_a_dash_is_standard_input():
    python("import ngramx; ngramx.train('-', output='model.ngx')", stdin=TEXT)
    assert Path("model.ngx").read_bytes() == saved(ngramx.train(QUERIES))


@pytest.mark.parametrize("suffix", COMPRESS)
class TestCompressed:
    def test_it_is_told_by_content(self, suffix):
        data = COMPRESS[suffix](TEXT.encode())
        assert read(write("log" + suffix, data)) == read(write("log.txt", data)) == EXPECTED

    def test_every_stream_is_read(self, suffix):
        # The second stream starts in the middle of a letter.
        parts = TEXT.encode()[:11], b"", TEXT.encode()[11:]
        assert read(write("log" + suffix, b"".join(map(COMPRESS[suffix], parts)))) == EXPECTED

    def test_the_inner_extension_gives_the_format(self, suffix):
        assert read(write("log.tsv" + suffix, COMPRESS[suffix](b"a b\t3\n"))) == {"a b": 3}

    @pytest.mark.parametrize("whole_streams", [0, 1])
    def test_a_cut_archive_is_refused(self, suffix, whole_streams):
        data = COMPRESS[suffix](TEXT.encode())
        for end in range(10, len(data)):
            path = write("log" + suffix, data * whole_streams + data[:end])
            with pytest.raises(ngramx.InputError, match=f"log{suffix} is damaged or cut short"):
                ngramx.train(path)


@pytest.mark.parametrize(
    ("source", "expected"),
    [("logs", "abc"), ("logs/*.txt", "a"), ("logs/**/*.txt", "ac"), ("logs/[ab].*", "ab")],
)
def test_folders_and_globs(source, expected):
    write("logs/a.txt", "a")
    write("logs/b.gz", gzip.compress(b"b"))
    write("logs/old/c.txt", "c")
    write("logs/.hidden.txt", "hidden")
    write("logs/_SUCCESS", "marker")
    assert read(source) == dict.fromkeys(expected, 1)


def test_a_file_that_a_glob_reaches_twice_is_read_once():
    write("logs/old/a.txt", "a")
    assert read("logs/**") == {"a": 1}


def test_many_shards_are_read_by_many_threads():
    for n in range(40):
        write(f"logs/{n}.gz", gzip.compress(f"shard {n}\n{TEXT}".encode()))
    assert read("logs", threads=4) == Counter(QUERIES * 40 + [f"shard {n}" for n in range(40)])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=repr)
@pytest.mark.parametrize(
    ("mark", "codec", "encoding"),
    [
        (b"", "utf-8", None),
        (codecs.BOM_UTF8, "utf-8", None),
        (codecs.BOM_UTF16_LE, "utf-16-le", None),
        (codecs.BOM_UTF16_BE, "utf-16-be", None),
        (b"", "utf-16-le", "utf_16_le"),
        (b"", "cp1251", "cp1251"),
        (b"", "koi8-r", "KOI8_R"),
        (codecs.BOM_UTF8, "utf-8", "cp1251"),
    ],
)
def test_line_ends_and_encodings(end, mark, codec, encoding):
    path = write("log.txt", mark + TEXT.replace("\n", end).encode(codec))
    # `verbatim`, since `query` would hide a byte order mark that was left in.
    counts = ngramx.count(path, encoding=encoding, tokenizer="verbatim")
    assert (dict(counts), counts.info["skipped"]["empty"]) == (EXPECTED, 0)


def test_joined_files_lose_their_byte_order_marks():
    assert read(write("log.txt", "\ufeffa\n\ufeffa\n"), tokenizer="verbatim") == {"a": 2}


def test_lines_survive_the_edges_of_blocks():
    lines = [f"запрос {n % 1000} {'я' * (n % 7)}".strip() for n in range(50_000)]
    assert read(write("log.txt", "\r\n".join(lines))) == Counter(lines)


@pytest.mark.parametrize(
    ("name", "format", "text", "headers"),
    [
        ("log.tsv", None, "red shoes\t3\nboots\t1\nred shoes\t2\n", 0),
        ("log.TSV", None, "query\tcount\r\nred shoes\t5\r\n\r\nboots\t1", 1),
        ("log.txt", "counts-last", "red shoes\t5\nboots\t1\nsocks\t0\n", 0),
        ("log.txt", "counts-first", "      5 red shoes\n      1 boots\n", 0),
        ("log.tsv", "counts-first", "count\tquery\n5\tred shoes\n1\tboots\n", 1),
    ],
)
def test_files_with_counts(name, format, text, headers):
    counts = ngramx.count(write(name, text), format=format)
    assert dict(counts) == {"red shoes": 5, "boots": 1}
    assert counts.info["skipped"]["header"] == headers


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("log.csv", '"lines"'),
        ("log.jsonl", '"lines"'),
        ("log.parquet", "not a Parquet"),
        ("log.xlsx", "as CSV"),
    ],
)
def test_text_under_a_tables_name_is_refused_unless_called_lines(name, cause):
    with pytest.raises(ngramx.InputError, match=f"{name}.*{cause}"):
        ngramx.train(write(name, TEXT))
    assert read(name, format="lines") == EXPECTED


def test_info_says_what_was_skipped():
    model = ngramx.train([("a", 2), ("b", 0), "", None, " "])
    assert (model.info["queries"], skipped(model)) == (2, {"empty": 3, "zero_count": 1})


@pytest.mark.parametrize("before", [1, 100_000])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"], ids=repr)
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"caf\xe9\t1", "0xe9 is not valid UTF-8.*encoding"),
        (b"a\0b\t1", "NUL"),
        (b"a\t-1", '"-1" is not a whole number'),
        (b"a\tmany", '"many" is not a whole number'),
        (b"a\t18446744073709551616", "above 2"),
        (b"a", "expected a tab"),
        (b"a\tb\t1", "more columns"),
        (b"a" * 2**21, "longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_by_file_and_number(before, end, line, cause):
    good = b"a query\t1" + end
    path = write("log.tsv", good * before + line + end + good)
    with pytest.raises(ngramx.InputError, match=f"log.tsv, line {before + 1}: .*{cause}"):
        ngramx.train(path)


def test_the_first_bad_line_is_the_one_reported():
    path = write("log.txt", b"a query\n" * 30_000 + b"\xff query\n" * 300_000)
    with pytest.raises(ngramx.InputError, match="line 30001:"):
        ngramx.train(path, threads=4)


def test_bytes_that_the_given_encoding_lacks_are_refused():
    with pytest.raises(ngramx.InputError, match=r"line 2: .*Shift_JIS"):
        ngramx.train(write("log.txt", b"a\n\x81 b\n"), encoding="shift_jis")


def test_broken_utf16_is_refused():
    data = "a\nb \ud800 c\n".encode("utf-16", "surrogatepass")
    with pytest.raises(ngramx.InputError, match=r"log\.txt"):
        ngramx.train(write("log.txt", data))


@pytest.mark.parametrize("make", [ngramx.train, ngramx.count])
@pytest.mark.parametrize("error", [ConnectionError("lost"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("good", [1, 100_000])
def test_an_iterable_that_raises_leaves_no_output(make, error, good):
    def queries():
        yield from (f"query {n}" for n in range(good))
        raise error

    with pytest.raises(type(error)) as caught:
        make(queries(), output="out")
    assert caught.value is error
    assert files() == []


def test_a_bad_item_stops_an_endless_iterable():
    with pytest.raises(ngramx.InputError, match="item 6: longer than"):
        ngramx.train("a" * 2**21 if n == 5 else "a" for n in count())
