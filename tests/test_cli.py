"""The command line, in a pipe."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ngramx
import pytest
from running import PATIENCE, command, files, saved, started, write

LOG = "red shoes\nRed shoes\nblue shoes\n\nскачать без смс\n"
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


@pytest.fixture
def model():
    return ngramx.train(write("log.txt", LOG), output="model.ngx")


def rows(done):
    return [line.split("\t") for line in done.stdout.split("\n")[:-1]]


def objects(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def test_help_and_version():
    text = command().stdout
    for name in "demo", "train", "count", "fill", "score", "perplexity", "info", "convert":
        assert f"  {name}" in text
    assert command("--version").stdout.split() == ["ngramx", ngramx.__version__]


def test_demo():
    assert rows(command("demo", "[download without *]"))[0][1] == "registration"
    assert "регистрации" in [row[1] for row in rows(command("demo", "-k", 1))]


def test_train_reports_on_standard_error(model):
    done = command("train", "log.txt", "-o", "new.ngx")
    assert Path("new.ngx").read_bytes() == saved(model)
    assert done.stdout == ""
    for fact in "new.ngx", "4 queries, 3 distinct", "1 empty", "fallback":
        assert fact in done.stderr


def test_train_passes_on_its_options():
    path = write("log.txt", "5 Ёж b c\n2 Ёж d\n1 e b\n".encode("cp1251"))
    options = {"order": 3, "tokenizer": "verbatim", "weights": "log", "max_vocab": 4}
    options |= {"format": "counts-first", "encoding": "cp1251", "memory": "64MB", "threads": 1}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command("train", path, "-o", "new.ngx", "--prune", "0,2", *flags)
    assert Path("new.ngx").read_bytes() == saved(ngramx.train(path, prune=[0, 2], **options))


@pytest.mark.parametrize("dash", [[], ["-"]], ids=str)
def test_train_reads_a_compressed_pipe(model, dash):
    command("train", *dash, "-o", "new.ngx", stdin=gzip.compress(LOG.encode()))
    assert Path("new.ngx").read_bytes() == saved(model)


def test_count_add_and_train():
    command("count", write("monday.txt", LOG), "-o", "monday.ngc")
    command("count", "-o", "tuesday.ngc", stdin="red shoes\n")
    command("count", "monday.ngc", "-o", "week.ngc", "tuesday.ngc")
    assert objects(command("info", "week.ngc", "--json"))[0]["queries"] == 5
    command("train", "week.ngc", "-o", "new.ngx")
    assert Path("new.ngx").read_bytes() == saved(ngramx.train([*LOG.splitlines(), "red shoes"]))


def test_fill(model):
    patterns = ["* shoes", "[скачать без *]"]
    done = command("fill", "model.ngx", *patterns, "-k", 2)
    assert rows(done) == [
        [pattern, fill.word, str(fill.score), fill.text]
        for pattern in patterns
        for fill in model.fill(pattern, 2)
    ]
    piped = command("fill", "model.ngx", "--lazy", "-k", 2, stdin="\n\n".join(patterns))
    assert piped.stdout == done.stdout


def test_fill_as_json(model):
    fills = [{"word": f.word, "score": f.score, "text": f.text} for f in model.fill("* shoes")]
    done = command("fill", "model.ngx", "* shoes", "--json")
    assert objects(done) == [{"pattern": "* shoes", "fills": fills}]


def test_score_writes_one_line_for_each_line_read(model):
    awkward = ["", "  ", "a\t3", 'say "\\"', "a\u2028b\x0cc", "скачать без смс"]
    lines = awkward + [f"red shoes {n}" for n in range(50_000)]
    expected = list(zip(model.score_batch(lines).tolist(), lines, strict=True))
    done = command("score", "model.ngx", "--threads", 3, stdin="\r\n".join(lines))
    assert [(float(score), "\t".join(text)) for score, *text in rows(done)] == expected
    done = command("score", "model.ngx", write("input.txt", "\n".join(lines)), "--json")
    assert [(row["score"], row["text"]) for row in objects(done)] == expected


def test_score_keeps_the_order_of_files_and_their_headers(model):
    paths = write("b.tsv", "query\tcount\nred\t3\nblue\t0\n"), write("a.txt", "shoes")
    done = command("score", "model.ngx", *paths)
    assert [row[1] for row in rows(done)] == ["query", "red", "blue", "shoes"]


@pytest.mark.parametrize("edge", ["bos", "eos"])
def test_score_without_a_marker(model, edge):
    [[score, _]] = rows(command("score", "model.ngx", f"--no-{edge}", stdin="red shoes"))
    assert float(score) == model.score("red shoes", **{edge: False}) != model.score("red shoes")


@pytest.mark.parametrize(
    ("arguments", "first"),
    # The last is shorter than a byte order mark, which the reader must not wait for.
    [(["score"], b"blue *"), (["fill", "-k", "1"], b"blue *"), (["score"], b"a")],
    ids=str,
)
def test_a_line_is_answered_before_the_next_is_written(model, arguments, first):
    # The child must end first, or a read that is still waiting would hold up the pool.
    with (
        ThreadPoolExecutor(1) as reader,
        started(*arguments, "model.ngx", bufsize=0, **PIPES) as child,
    ):
        for line in first, b"red *":
            child.stdin.write(line + b"\n")
            answer = reader.submit(child.stdout.readline).result(PATIENCE)
            assert line in answer.strip().split(b"\t")


def test_perplexity(model):
    expected = model.perplexity(["red boots"])._asdict()
    assert objects(command("perplexity", "model.ngx", "--json", stdin="red boots")) == [expected]
    done = command("perplexity", "model.ngx", write("held.txt", "red boots"))
    assert {name: float(value) for name, value in rows(done)} == expected


def test_info(model):
    assert objects(command("info", "model.ngx", "--json")) == [model.info]
    fields = dict(rows(command("info", "model.ngx")))
    assert (fields["order"], fields["tokenizer"]) == ("5", "query")


def test_arpa(model):
    command("convert", "model.ngx", "-o", "command.arpa")
    model.to_arpa("library.arpa")
    assert Path("command.arpa").read_bytes() == Path("library.arpa").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["guess"], 2, "guess"),
        (["train", "log.txt"], 2, "--output"),
        (["train", "log.txt", "-o", "out", "--prune", "some"], 2, "--prune"),
        (["train", "log.txt", "-o", "out", "--order", "99"], 1, "order must be"),
        (["train", "missing.txt", "-o", "out"], 1, "missing.txt: No such file"),
        (["train", "-o", "out"], 1, "standard input, line 2"),
        (["train", "log.txt", "-o", "log.txt"], 1, "also an input"),
        (["convert", "model.ngx", "-o", "model.ngx"], 1, "also an input"),
        (["fill", "model.ngx", "no\ngap"], 1, "use score"),
        (["score", "log.txt"], 1, "log.txt: not an ngramx model"),
        (["info", "missing.ngx"], 1, "missing.ngx"),
    ],
    ids=str,
)
def test_an_error_is_one_line(model, arguments, status, cause):
    done = command(*arguments, stdin=b"fine\n\xff\n", status=status)
    [line] = done.stderr.splitlines()
    assert line.startswith("ngramx") and cause in line
    assert (done.stdout, files()) == ("", ["log.txt", "model.ngx"])


@pytest.mark.parametrize("name", ["score", "fill"])
def test_a_closed_pipe_ends_the_command_quietly(model, name):
    with (
        write("input.txt", "red *\n" * 200_000).open("rb") as stdin,
        started(name, "model.ngx", **PIPES | {"stdin": stdin}) as child,
    ):
        assert b"red *" in child.stdout.readline()
        child.stdout.close()
        assert (child.wait(PATIENCE), child.stderr.read()) == (0, b"")


@pytest.mark.parametrize(
    ("name", "text", "flags", "options"),
    [
        ("fill", "... how * *", ["--probabilities", "--beam", 500], {"probabilities": True}),
        ("predict", "download without", ["--no-bos"], {"bos": False}),
        ("complete", "how to ", [], {}),
        ("reorder", "without registration download", [], {}),
    ],
)
def test_each_question_has_a_command(demo, name, text, flags, options):
    demo.save("demo.ngx")
    fills = getattr(demo, name)(text, 3, **options)
    assert len(fills) == 3
    printed = command(name, "demo.ngx", text, "-k", 3, *flags).stdout
    for line, fill in zip(printed.removesuffix("\n").split("\n"), fills, strict=True):
        asked, word, score, whole, *share = line.split("\t")
        assert (asked, word, float(score), whole) == (
            text.strip(),
            fill.word,
            fill.score,
            fill.text,
        )
        assert list(map(float, share)) == [fill.probability] * (fill.probability is not None)


def test_evidence_on_the_command_line():
    ngramx.train({"red shoes": 3}, output="shoes.ngx")
    line = command("fill", "shoes.ngx", "red *", "-k", 1, "--evidence").stdout
    assert line.split("\t")[4:] == ["3", "yes", "<s> red shoes (3)", "shoes </s> (3)\n"]
    done = command("fill", "shoes.ngx", "red *", "--evidence", "--json")
    best, guess = json.loads(done.stdout)["fills"]
    assert best["evidence"][0]["left"] == {"text": "<s> red shoes", "count": 3}
    assert (guess["attested"], guess["count"], guess["evidence"][0]["left"]) == (False, 0, None)


def test_sample_and_distribution_commands(demo):
    demo.save("demo.ngx")
    done = command(
        "sample", "demo.ngx", "-n", 5, "--seed", 1, "--prefix", "how", "--temperature", 2
    )
    assert done.stdout.splitlines() == demo.sample(5, seed=1, prefix="how", temperature=2)
    found = rows(command("distribution", "demo.ngx", "how"))
    assert found[0][0] == "to"
    assert {word: float(p) for word, p in found} == dict(
        zip(demo.vocab, demo.distribution("how"), strict=True)
    )


def test_an_impossible_text_gives_valid_json():
    ngramx.train(["a b"], smoothing="mle", output="mle.ngx")
    assert json.loads(command("score", "mle.ngx", "--json", stdin="b a").stdout)["score"] is None
    assert (
        json.loads(command("perplexity", "mle.ngx", "--json", stdin="b a").stdout)["value"] is None
    )
    assert command("score", "mle.ngx", stdin="b a").stdout == "-inf\tb a\n"
