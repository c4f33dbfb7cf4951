"""Bad input and options get a typed error that names the cause and the place."""

import math
from pathlib import Path

import ngramx
import pytest
from running import files, write


@pytest.mark.parametrize(
    "name", ["OptionError", "InputError", "PatternError", "ModelError", "UnknownCountError"]
)
def test_errors_can_be_caught_broadly(name):
    assert {ngramx.Error, ValueError} < set(getattr(ngramx, name).__mro__)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 0}, "order must be from 1 to 32, not 0"),
        ({"order": 33}, "order must be from 1 to 32, not 33"),
        ({"order": -1}, "order.*-1"),
        ({"order": 2.5}, "order.*2.5"),
        ({"order": True}, "order.*True"),
        ({"order": 2**70}, "order"),
        ({"tokenizer": "bpe"}, "tokenizer.*bpe.*query.*verbatim"),
        ({"tokenizer": str.split}, "tokenizer must be a string"),
        ({"smoothing": "laplace"}, "smoothing.*laplace.*kneser-ney"),
        ({"weights": "sqrt"}, "weights.*sqrt.*count.*log.*once"),
        ({"prune": 1}, "prune must be a list"),
        ({"prune": "0 1"}, "prune must be a list"),
        ({"prune": [0, -1]}, "prune.*-1"),
        ({"prune": [1, 0]}, "prune must not fall"),
        ({"prune": [0, 0, 1], "order": 2}, "prune has 3 thresholds.*order is 2"),
        ({"max_vocab": 0}, "max_vocab"),
        ({"format": "xml"}, "format.*xml.*counts-first"),
        ({"encoding": "klingon"}, "encoding.*klingon"),
        ({"memory": "lots"}, "memory.*lots"),
        ({"memory": "1MB"}, "memory must be at least"),
        ({"memory": -1}, "memory.*-1"),
        ({"threads": 0}, "threads.*0"),
        ({"threads": 10**6}, "threads.*1000000"),
        ({"temp_dir": "nowhere"}, "temp_dir nowhere"),
        ({"output": ""}, "output"),
        ({"output": "log.txt"}, "log.txt is also an input"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, message):
    path = write("log.txt", "a b\n")
    with pytest.raises(ngramx.OptionError, match=message):
        ngramx.train(path, **{"output": "model.ngx"} | options)
    assert (files(), path.read_text()) == (["log.txt"], "a b\n")


@pytest.mark.parametrize("memory", ["32MB", "1.5 GiB", "1g", 10**8])
def test_ways_to_write_a_budget(memory):
    assert ngramx.train(["a"], memory=memory).count("a") == 1


def test_file_options_are_not_ignored_for_a_list():
    with pytest.raises(ngramx.OptionError, match="apply to files"):
        ngramx.train(["a\t3"], format="counts-last")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "nothing to train on"),
        (["", " ", None, ("a", 0)], "nothing to train on"),
        (None, "source must be .* not NoneType"),
        (b"a b", "source must be .* not bytes"),
        (["a", b"b"], "item 2: .*bytes"),
        (["a"] * 50_000 + [7], "item 50001: .*int"),
        (["a", "\udce9"], "item 2: .*surrogate"),
        (["a", ("a", "b", "c")], "item 2: .*pair"),
        ([("a", -1)], "item 1: the count -1"),
        ([("a", 1.5)], "item 1: the count 1.5"),
        ([("a", math.nan)], "item 1: the count nan"),
        ([("a", "3")], "item 1: the count '3'"),
        ([("a", 2**64)], f"item 1: the count {2**64}"),
        ([("a", 2**63), ("a", 2**63)], "add up to more"),
        ([("a a a a", 2**62)], "add up to more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(source, message):
    with pytest.raises(ngramx.InputError, match=message):
        ngramx.train(source, output="model.ngx")
    assert files() == []


@pytest.mark.parametrize("source", ["missing.txt", "missing/*.gz", "empty"])
def test_a_missing_source_stays_an_os_error(source):
    Path("empty").mkdir()
    with pytest.raises(FileNotFoundError) as caught:
        ngramx.train(source)
    assert source in str(caught.value)


def test_an_empty_file_is_named():
    with pytest.raises(ngramx.InputError, match="empty") as caught:
        ngramx.train(write("log.txt", ""))
    assert "log.txt" in str(caught.value)


def test_file_names_are_not_taken_for_queries():
    names = [str(write(name, "a b\n")) for name in ("monday.txt", "tuesday.txt")]
    with pytest.raises(ngramx.InputError, match="pass Path objects"):
        ngramx.train(names)
    with pytest.raises(ngramx.InputError, match=r"cannot also hold 'tuesday\.txt'"):
        ngramx.train([Path(names[0]), names[1]])
    assert "monday.txt" in ngramx.train(iter(names))


def test_a_model_is_not_taken_for_text(demo):
    demo.save("model.ngx")
    with pytest.raises(ngramx.InputError, match=r"model\.ngx"):
        ngramx.train("model.ngx")


def test_an_output_that_cannot_be_written_fails_before_the_input_is_used_up():
    queries = (f"query {n}" for n in range(3_000_000))
    with pytest.raises(FileNotFoundError, match=r"nowhere.model\.ngx"):
        ngramx.train(queries, output="nowhere/model.ngx")
    assert next(queries, None) is not None


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("score", [None], ngramx.InputError, "expected a string, found NoneType"),
        ("score", ["\udce9"], ngramx.InputError, "surrogate"),
        ("score", ["a " * 2**20], ngramx.InputError, "longer than"),
        ("explain", [["a"]], ngramx.InputError, "expected a string, found list"),
        ("score_batch", ["a b"], ngramx.InputError, "texts must be an iterable"),
        ("score_batch", [["a"] * 2000 + [3]], ngramx.InputError, "item 2001: .*int"),
        ("fill_batch", ["a *"], ngramx.InputError, "patterns must be an iterable"),
        ("fill", ["a *", -1], ngramx.OptionError, "k must be.*-1"),
        ("count", [" "], ngramx.InputError, "no words"),
        ("ngrams", [0], ngramx.OptionError, "from 1 to this model's 5, not 0"),
        ("ngrams", [6], ngramx.OptionError, "from 1 to this model's 5, not 6"),
        ("perplexity", [[""]], ngramx.InputError, "nothing to measure"),
        ("save", [None], ngramx.OptionError, "must be a path"),
    ],
)
def test_a_bad_argument_is_named(demo, method, arguments, error, message):
    with pytest.raises(error, match=message) as caught:
        getattr(demo, method)(*arguments)
    assert len(str(caught.value)) < 300
