import pickle

import corpora
import ngramx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import tokenize

syntax = st.sampled_from([*"\\*|[]{}:….@＊［ \t\xa0aЯ1,", "...", "<s>"])
texts = st.lists(syntax | st.characters(max_codepoint=0x24F), max_size=12).map("".join)


@pytest.fixture(scope="module")
def models():
    return {name: ngramx.train(["word"], tokenizer=name) for name in ("query", "verbatim")}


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


@given(texts, texts)
def test_any_pattern_is_filled_or_refused_with_a_position(models, left, right):
    pattern = f"{left} * {right}"
    try:
        assert models["query"].fill(pattern)[0].word == "word"
    except ngramx.PatternError as error:
        assert pattern[error.position] in "\\*|[]:.…"


@pytest.mark.parametrize(
    ("pattern", "position", "cause"),
    [
        ("", 0, "use score"),
        ("[download without]", 0, "use score"),
        (" [download *", 1, "never closed"),
        (r"[download * \]", 0, "never closed"),
        ("download *]", 9, "not supported"),
        ("a [b] *", 2, "brackets"),
        ("* a\\", 3, "backslash"),
        ("скачать * *", 10, "second gap"),
        ("[... without *]", 1, "open edges"),
        ("without * …", 10, "open edges"),
        ("a *{1,3}", 2, "not supported"),
        ("regist*", 6, "not supported"),
        ("*ing", 0, "not supported"),
        ("* in|on", 4, "choices"),
        ("*:NOUN", 0, "not supported"),
        ("* :@books", 2, "word classes"),
    ],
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
        demo.fill("a * *")
    assert pickle.loads(pickle.dumps(caught.value)).position == 4
