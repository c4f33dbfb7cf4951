"""ARPA files load in every dialect, score by the back-off rule, and are refused when broken."""

import bz2
import gzip
import itertools
import lzma
import random
from pathlib import Path

import corpora
import ngramx
import pytest
from corpora import SEARCH_WORDS, patterns
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import (
    BOS,
    EOS,
    MARKERS,
    UNK,
    BackoffOracle,
    assert_is_top,
    check_large_patterns,
    check_pattern,
    check_sampling,
)
from running import command, python, read_arpa, saved, write

CLEAN = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=2

\\1-grams:
-1.5\t<unk>\t0
-99\t<s>\t-0.3
-0.8\t</s>\t0
-0.5\tred\t-0.2
-0.6\t2024\t0

\\2-grams:
-0.2\t<s> red\t-0.1
-0.4\tred 2024\t0.25
-0.7\tred </s>\t0
-0.1\t2024 </s>\t0

\\3-grams:
-0.05\t<s> red 2024
-0.01\tred 2024 </s>

\\end\\
"""


def arpa_text(entries, order):
    by_length = [[gram for gram in entries if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(by_length, 1))]
    for n, grams in enumerate(by_length, 1):
        lines += ["", f"\\{n}-grams:"]
        lines += [f"{entries[g][0]}\t{' '.join(g)}\t{entries[g][1]}" for g in grams]
    return "\n".join([*lines, "", "\\end\\", ""])


def loaded(content, name="model.arpa", **options):
    return ngramx.load(write(name, content), **options)


@st.composite
def tables(draw):
    """Any n-grams at all, so that prefixes and suffixes are missing and nothing sums to 1."""
    order = draw(st.integers(1, 5))
    words = SEARCH_WORDS[: draw(st.integers(1, 5))] + [
        m for m in MARKERS if draw(st.integers(0, 5))
    ]
    longer = st.lists(st.sampled_from(words), min_size=2, max_size=max(order, 2)).map(tuple)
    grams = [(word,) for word in words] + draw(st.lists(longer, max_size=25 * (order > 1)))
    highest = draw(st.sampled_from([0, 0, 50, 300]))
    scores = st.integers(-400, 0).map(lambda n: n / 100)
    backoffs = st.just(0) | st.integers(-200, highest).map(lambda n: n / 100)
    return {gram: (draw(scores), draw(backoffs)) for gram in grams}, order


probes = st.lists(st.lists(st.sampled_from([*SEARCH_WORDS, "unseen"]), max_size=7), max_size=5)


@settings(max_examples=settings().max_examples * 3)
@given(tables(), probes, st.booleans(), st.booleans())
def test_scores_follow_the_backoff_rule_there_and_back(table, probes, bos, eos):
    model, oracle = loaded(arpa_text(*table)), BackoffOracle(*table)
    model.to_arpa("again.arpa")
    seen = [[word for word in gram if word not in (BOS, EOS)] for gram in table[0]]
    expected = [oracle.score_words(words, bos=bos, eos=eos) for words in probes + seen]
    texts = list(map(" ".join, probes + seen))
    assert model.score_batch(texts, bos=bos, eos=eos) == pytest.approx(expected, abs=1e-5)
    again = ngramx.load("again.arpa").score_batch(texts, bos=bos, eos=eos)
    assert again == pytest.approx(expected, abs=1e-5)


@settings(max_examples=settings().max_examples * 4)
@given(
    tables(), patterns | st.just(["a", "*", "b"]), st.booleans(), st.booleans(), st.integers(1, 12)
)
def test_any_pattern_equals_brute_force(table, items, bos, eos, k):
    table[0].setdefault((UNK,), (-3, 0))
    model, oracle = loaded(arpa_text(*table)), BackoffOracle(*table)
    *_, fills = check_pattern(model, oracle, items, bos, eos, k)
    assert all(fill.count is None for fill in fills)


@given(tables(), probes.filter(bool))
def test_next_words_and_orders_equal_brute_force(table, probes):
    model, oracle, words = loaded(arpa_text(*table)), BackoffOracle(*table), probes[0][:3]
    before = oracle.score_words(words, eos=False)
    texts = [[*words, word] for word in oracle.vocab - set(MARKERS)]
    scores = {" ".join(text): oracle.score_words(text, eos=False) - before for text in texts}
    assert_is_top(model.predict(" ".join(words), 3), scores, 3)
    orders = itertools.permutations([*words, "a"])
    scores = {" ".join(order): oracle.score_words(order) for order in orders}
    assert_is_top(model.reorder(" ".join([*words, "a"]), 5), scores, 5)


@pytest.mark.parametrize(("lift", "dropped"), [(0, 0), (0, 0.3), (0.8, 0.3)])
def test_fills_are_exact_over_a_large_vocabulary(lift, dropped):
    log, rng = corpora.zipf_log(3, 80, 2000), random.Random(1)
    entries = {
        gram: (score, sum(backoff) + lift * rng.random())
        for gram, (score, *backoff) in read_arpa(ngramx.train(log, 4)).items()
        if len(gram) == 1 or rng.random() >= dropped
    }
    model, oracle = loaded(arpa_text(entries, 4)), BackoffOracle(entries, 4)
    assert (model.info["max_backoff"] > 1) == (lift > 0)
    texts = [text for text, _ in log[:300]]
    expected = [oracle.score_words(text.split()) for text in texts]
    assert model.score_batch(texts) == pytest.approx(expected, abs=1e-5)
    for forms in ["*"], ["*", "*"]:
        check_large_patterns(model, log, forms, rng, 25)
    check_sampling(model, "w0", 1)


def test_the_file_does_not_depend_on_threads_or_on_the_order_of_lines():
    ngramx.train(corpora.zipf_log(1, 3000, 30_000), 4).to_arpa("sorted.arpa")
    header, *sections, end = Path("sorted.arpa").read_text().split("\n\n")
    lines = [section.split("\n") for section in sections]
    shuffled = ["\n".join([it[0], *random.Random(1).sample(it[1:], len(it) - 1)]) for it in lines]
    write("shuffled.arpa", "\n\n".join([header, *shuffled, end]))
    command("convert", "sorted.arpa", "-o", "one.ngx", "--threads", 1)
    command("convert", "shuffled.arpa", "-o", "three.ngx", "--threads", 3)
    assert Path("one.ngx").read_bytes() == Path("three.ngx").read_bytes()


DIALECTS = {
    "free text": lambda text: b"made by \xa9 someone\n\\1-grams: come later\n" + text.encode(),
    "spaces": lambda text: text.replace("\t", "   ").replace("\n", " \n "),
    "padded counts": lambda text: text.replace("ngram 2=", "ngram  2 =    "),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n").strip(),
    "omitted back-offs": lambda text: text.replace("\t0\n", "\n"),
    "top back-offs": lambda text: text.replace("\t<s> red 2024", "\t<s> red 2024\t-0.5"),
    "exponents": lambda text: text.replace("-0.05", "-5e-02").replace("0.25", "+.25"),
    "capital unk": lambda text: text.replace("<unk>", "<UNK>"),
    "crlf and bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "trailing text": lambda text: text + "\nthat is all\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_model(dialect):
    assert saved(loaded(DIALECTS[dialect](CLEAN), "model.bin")) == saved(loaded(CLEAN))


@pytest.mark.parametrize("section", ["\\3-grams:\n", ""])
def test_an_empty_top_order_still_applies_the_backoffs_below_it(section):
    text = CLEAN.replace("3=2", "3=0").split("\\3-grams:")[0] + section + "\\end\\"
    assert loaded(text).score("red 2024") == pytest.approx(-0.2 - 0.1 - 0.4 + 0.25 - 0.1)


def test_complete_is_exact_or_refused_when_backoffs_are_positive():
    assert loaded(CLEAN.replace("0.25", "0.05")).complete("red 2", 1)[0].text == "red 2024"
    unbounded = loaded(CLEAN.replace("0.25", "3"))
    with pytest.raises(ngramx.LimitError, match="above 1"):
        unbounded.complete("red 2")
    assert len(unbounded.complete("red 2", 3, beam=5)) == 3


@given(tables(), probes)
def test_pruning_nothing_changes_nothing_even_if_it_does_not_sum_to_one(table, probes):
    model, texts = loaded(arpa_text(*table)), list(map(" ".join, probes))
    assert model.prune(0).score_batch(texts) == pytest.approx(model.score_batch(texts))


def test_very_small_numbers_survive():
    text = CLEAN.replace("-1.5\t<unk>\t0\n", "").replace("1=5", "1=4").replace("-0.3", "-99")
    loaded(text).to_arpa("again.arpa")
    for model in loaded(text), ngramx.load("again.arpa"):
        assert model.score("unseen", eos=False) == pytest.approx(-199)
        assert model.score("unseen unseen unseen unseen") == pytest.approx(-499.8)


def test_another_encoding_must_be_named():
    content = CLEAN.replace("red", "красный").encode("cp1251")
    with pytest.raises(ngramx.ModelError, match=r"line 10: .*set encoding"):
        loaded(content)
    assert "красный" in loaded(content, encoding="cp1251")


def test_an_imported_model_has_no_counts():
    model = loaded(CLEAN.replace("-0.1\t2024 </s>\t0\n", "").replace("2=4", "2=3"))
    with pytest.raises(ngramx.UnknownCountError, match="no counts"):
        model.count("red")
    assert dict(model.ngrams(3)) == {"<s> red 2024": None, "red 2024 </s>": None}
    assert model.ngrams(3).to_arrow()["count"].null_count == 2
    facts = [model.info[key] for key in ("origin", "tokenizer", "queries", "ngrams")]
    assert facts == ["arpa", "verbatim", None, [5, 4, 2]]
    # The suffix that had to be added is no evidence.
    assert model.fill("red *", 1)[0].evidence == (("2024", ("<s> red 2024", None), None),)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("ngram 2=4", "ngram 2=four", 3, 'expected "ngram 2="'),
        ("ngram 2=4", "ngram 4=4", 3, 'expected "ngram 2="'),
        ("ngram 2=4", "ngram 2=5", 19, "promises 5 2-grams, but there are 4"),
        ("ngram 2=4", "ngram 2=3", 19, "promises 3"),
        ("ngram 2=4", f"ngram 2={2**64 - 1}", 19, "promises"),
        ("ngram 1=5", f"ngram 1={2**40}", 13, "promises"),
        ("\\2-grams:", "\\3-grams:", 13, "expected \\\\2-grams:"),
        ("-0.4\tred 2024", "oops\tred 2024", 15, "not a log10 probability"),
        ("-0.4\tred 2024", "0.4\tred 2024", 15, "not a log10 probability"),
        ("-0.4\tred 2024", "nan\tred 2024", 15, "not a log10 probability"),
        ("0.25", "much", 15, "not a log10 back-off"),
        ("0.25", "inf", 15, "not a log10 back-off"),
        ("red 2024\t0.25", "red", 15, "2 words"),
        ("red 2024\t0.25", "red 2024 red\t0.25", 15, "2 words"),
        ("red 2024\t0.25", "red boots", 15, '"boots" is not among the 1-grams'),
        ("2024 </s>\t0", "red 2024", 17, '"red 2024" is listed twice'),
        ("-0.6\t2024", "-0.1\tred", 11, '"red" is listed twice'),
        ("-0.6\t2024", "-0.1\t<unk>", 11, "twice"),
        ("-0.6\t2024", "-0.1\t</s>", 11, "twice"),
        ("\\data\\", "iARPA\n\\data\\", 1, "compile-lm"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(old, new, line, cause):
    with pytest.raises(ngramx.ModelError, match=f"model.arpa, line {line}: .*{cause}"):
        loaded(CLEAN.replace(old, new, 1))


def test_a_fault_deep_in_a_large_file_has_its_line():
    ngramx.train(corpora.zipf_log(1, 3000, 30_000), 3).to_arpa("large.arpa")
    lines = Path("large.arpa").read_text().split("\n")
    at = len(lines) - 20_000
    for fault, cause in ("-1\tw1 w1 unseen", "not among"), (lines[at - 9000], "twice"):
        with pytest.raises(ngramx.ModelError, match=f"line {at + 1}: .*{cause}"):
            loaded("\n".join([*lines[:at], fault, *lines[at + 1 :]]))


def test_every_truncation_is_refused():
    for length in range(len("\\data\\"), len(CLEAN) - 1):
        with pytest.raises(ngramx.ModelError, match=r"line \d+"):
            loaded(CLEAN[:length])
    for kept in 15, -30:
        with pytest.raises(ngramx.ModelError, match="cut short"):
            loaded(gzip.compress(CLEAN.encode())[:kept])


def test_any_other_file_is_a_model_error():
    for content in b"PK\x03\x04" + bytes(50), bytes(3 << 20), b"red shoes\n" * 200_000:
        with pytest.raises(ngramx.ModelError):
            loaded(content)


MANGLE = """
import random, sys, ngramx
from pathlib import Path

clean, rng, refused = sys.stdin.buffer.read(), random.Random(1), 0
for trial in range(1500):
    content = bytearray(clean)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(content)), rng.randrange(len(content))
        moved = clean[other : other + 12]
        parts = [b"", rng.randbytes(1), b"9" * 25, b"-inf", b"\\n", b"\\\\", moved]
        content[at : at + rng.randint(0, 4)] = rng.choice(parts)
    Path("model.arpa").write_bytes(content)
    try:
        model = ngramx.load("model.arpa")
        model.score("red 2024"), model.fill("* *", probabilities=True)
        model.sample(1, seed=trial, max_words=9)
    except ngramx.ModelError:
        refused += 1
print(refused)
"""


def test_mangled_files_load_or_are_refused():
    done = python(MANGLE, stdin=CLEAN)
    assert done.stderr == ""
    assert 500 < int(done.stdout) < 1490


@pytest.mark.parametrize("suffix", ["arpa", "lm", "arpa.gz", "arpa.bz2", "arpa.xz", "arpa.zst"])
def test_convert_goes_both_ways(suffix):
    write("first.arpa", CLEAN)
    assert "11 n-grams" in command("convert", "first.arpa", "-o", "first.ngx").stderr
    command("convert", "first.ngx", "-o", f"second.{suffix}")
    is_plain = Path(f"second.{suffix}").read_bytes().startswith(b"\\data\\")
    assert is_plain == ("." not in suffix)
    assert saved(ngramx.load(f"second.{suffix}")) == Path("first.ngx").read_bytes()


def test_convert_leaves_no_file_for_a_broken_one_and_never_overwrites_its_input():
    write("cut.arpa", CLEAN[:-30])
    assert "line" in command("convert", "cut.arpa", "-o", "cut.ngx", status=1).stderr
    assert "also an input" in command("convert", "cut.arpa", "-o", "cut.arpa", status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["cut.arpa"]


def test_shares_survive_a_bigram_far_below_its_back_off():
    words = "-1 <unk>\n-99 <s>\n-0.5 </s>\n-0.5 a 0\n-0.5 b -20\n-0.5 c -20\n"
    text = f"\\data\\\nngram 1=6\nngram 2=1\n\\1-grams:\n{words}\\2-grams:\n-99 a </s>\n\\end\\\n"
    fills = ngramx.load(write("m.arpa", text)).fill("*", probabilities=True)
    assert {fill.word: fill.probability for fill in fills} == pytest.approx(
        {"a": 0, "b": 0.5, "c": 0.5}
    )
