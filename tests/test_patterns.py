"""The syntax of patterns: what is literal, and where a bad one goes wrong."""

import pickle

import corpora
import ngramx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import tokenize

syntax = st.sampled_from([*"\\*|[]{}:….@＊［ \t\xa0aЯ1,", "...", "<s>"])
pieces = st.sampled_from(["*", " * ", "word", "w", "*{1,2}", "{", "0", "}", "|w", "Σ", "\u0301"])
TOKENIZERS = ["query", "words", "verbatim", "chars"]
texts = st.lists(syntax | st.characters(max_codepoint=0x24F), max_size=12).map("".join)


@pytest.fixture(scope="module")
def models():
    return {name: ngramx.train(["word"], tokenizer=name) for name in TOKENIZERS}


@pytest.mark.parametrize(
    "pattern",
    [
        "download without *",
        " [ download\twithout * ] ",
        "DOWNLOAD\xa0Ｗithout *",
        r"\download without *",
    ],
)
def test_brackets_spaces_and_case_change_nothing(demo, pattern):
    assert demo.fill(pattern) == demo.fill("[download without *]")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("*", "word"),
        (r"5\* *", "5* word"),
        (r"\[a\] *", "[a] word"),
        (r"[* a\]]", "word a]"),
        (r"[* a\\]", "word a\\"),
        (":) site:example.org *", ":) site:example.org word"),
        ("wait... *", "wait... word"),
        (r"\... * \…", "... word ..."),
        ("{a} WO*|site:*", "{a} word"),
        ("unseen|WORD|<s>", "word"),
        ("a *...", "a word"),
        ("…* a", "word a"),
        # It becomes a star only after the pattern has been parsed.
        ("＊ *", "* word"),
    ],
)
def test_literal_text(models, pattern, text):
    assert models["query"].fill(pattern)[0].text == text


@given(texts, texts, corpora.tokenizers, st.sampled_from(["{} * {}", "[{} * {}]"]))
def test_escaped_text_is_always_literal(models, left, right, tokenizer, form):
    model = models[tokenizer]
    [fill] = model.fill(form.format(ngramx.escape(left), ngramx.escape(right)))
    assert fill.text == " ".join(tokenize(f"{left} word {right}", tokenizer))
    assert fill.score == pytest.approx(model.score(f"{left} word {right}"))


@given(texts)
def test_escaped_text_never_has_a_gap(models, text):
    with pytest.raises(ngramx.PatternError, match=r"no \* to fill"):
        models["query"].fill(ngramx.escape(text))


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(syntax | pieces, max_size=10).map("".join), st.sampled_from(TOKENIZERS))
def test_any_pattern_is_filled_or_refused_with_a_position(models, pattern, tokenizer):
    try:
        fills = models[tokenizer].fill(pattern, 3)
    except ngramx.PatternError as error:
        assert error.position < max(len(pattern), 1)
    else:
        assert "|" in pattern or all(
            set(f.words) <= set(models[tokenizer].vocab[3:]) for f in fills
        )


@pytest.mark.parametrize(
    ("pattern", "position", "cause"),
    [
        ("", 0, "use score"),
        ("[download without]", 0, "use score"),
        (" [download *", 1, "never closed"),
        (r"[download * \]", 0, "never closed"),
        ("download *]", 10, "brackets"),
        ("a [b] *", 2, "brackets"),
        ("* a\\", 3, "backslash"),
        ("скачать ... *", 8, "only the two edges"),
        ("[... ...]", 0, "use score"),
        ("a *{3,1}", 3, "smaller number first"),
        ("a *{1,}", 3, "range"),
        ("a *{0}", 3, "range"),
        ("a *{1,3}s", 3, "stands alone"),
        ("a*{1,3}", 2, "only a lone"),
        ("a **", 2, "several words"),
        ("* in|", 4, "each side"),
        ("* in | on", 5, "each side"),
        ("* in||on", 5, "each side"),
        (r"in|on\ top", 3, "not one word"),
        ("*:NOUN", 0, "no tags"),
        ("* :@books", 2, "no concept"),
        ("a *{17}", 2, "16 words at most"),
        ("*{99999999999999999999}", 1, "range"),
        ("* " * 100_000, 32, "16 words at most"),
        ("*{0,1} a " * 9, 72, "256 ways"),
        ("|".join(["a*"] * 65), 192, "64 shapes"),
        ("* " + "a" * 2**20, 0, "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_pattern_gives_its_cause_and_position(demo, pattern, position, cause):
    with pytest.raises(ngramx.PatternError, match=cause) as caught:
        demo.fill(pattern)
    assert caught.value.position == position
    assert f"position {position}" in str(caught.value)


def test_a_batch_reports_its_first_bad_pattern(demo):
    with pytest.raises(ngramx.PatternError, match="first bad"):
        demo.fill_batch(["a *"] * 100 + ["first bad"] + ["later bad"] * 200, threads=3)


def test_the_position_survives_a_trip_between_processes(demo):
    with pytest.raises(ngramx.PatternError) as caught:
        demo.fill("a * |")
    assert pickle.loads(pickle.dumps(caught.value)).position == 4
