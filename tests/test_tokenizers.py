"""The `words` and `chars` tokenizers. The Rust tests compare each with its plain rule."""

import ngramx
import pytest
from running import saved


def tokens(model, text):
    return [token.word for token in model.explain(text, eos=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don't,” she said.", "“ don't , ” she said ."),
        ("Всё смешалось, в доме!", "всё смешалось , в доме !"),
        ("It costs $3.50 (well-known)", "it costs $ 3.50 ( well - known )"),
        ("<s> a <unk> b, </s>", "a <unk> b ,"),
        ("ＡＢ\xa0ﬁ", "ab fi"),
    ],
)
def test_words_splits_prose(text, expected):
    assert tokens(ngramx.train(["a"], tokenizer="words"), text) == expected.split()


def test_patterns_under_words():
    model = ngramx.train(["Hello, world!", "Hello, dear world!"] * 2, tokenizer="words")
    assert model.fill("Hello, * world!")[0].text == "hello , dear world !"
    assert model.complete("HELLO, d")[0].word == "dear world !"
    with pytest.raises(ngramx.PatternError, match="not one word"):
        model.fill("well-known|dear")


def test_words_completes_across_a_mark_inside_a_word():
    model = ngramx.train(
        ["don't stop", "the u.s army", "don juan", "wait, what"], tokenizer="words"
    )
    found = [model.complete(prefix)[0].text for prefix in ("Don'", "the u.", "wait,")]
    assert found == ["don't stop", "the u.s army", "wait , what"]


@pytest.fixture(scope="module")
def chars():
    return ngramx.train({"grey cat": 5, "gray cot": 1, "Ёж": 2}, 4, tokenizer="chars")


def test_chars_has_a_visible_space(chars):
    assert tokens(chars, " Ёж \t<unk> cat ") == ["ё", "ж", "␣", "<unk>", "␣", "c", "a", "t"]
    assert (chars.count("y c"), chars.count("<s> gr"), chars.count("y␣")) == (6, 6, 6)
    assert all(chars.count(text) == n for order in (1, 2, 3, 4) for text, n in chars.ngrams(order))


def test_a_gap_in_a_chars_pattern_is_one_character(chars):
    for pattern in "grey c*t", "gre|ay cat", "grey*cat", "[g*{1,3} cat]", "gr** cat":
        [fill] = chars.fill(pattern, 1)
        assert (fill.text, fill.score) == ("grey cat", pytest.approx(chars.score("grey cat")))
    assert chars.fill("gr*y c*t")[0].words == ("e", "a")
    assert all(f.score == pytest.approx(chars.score(f.text)) for f in chars.fill("*grey **", 999))


def test_chars_predicts_completes_and_samples_text(chars):
    assert [chars.predict(text)[0].word for text in ("grey", "grey ")] == ["␣", "c"]
    assert [chars.complete(text)[0].text for text in ("gre", "grey ")] == ["grey cat"] * 2
    assert chars.sample(1, seed=1, prefix="gr", temperature=0.01) == ["grey cat"]
    assert chars.reorder("жё")[0].text == "ёж"


@pytest.mark.parametrize("tokenizer", ["words", "chars"])
def test_counts_are_not_tokenized_twice(tokenizer):
    log = {"Grey cat, red hat": 3, "it's 3.50": 1}
    counts, model = ngramx.count(log, tokenizer=tokenizer), ngramx.train(log, tokenizer=tokenizer)
    assert saved(ngramx.train(counts)) == saved(model)
    assert saved(ngramx.train(list(counts), tokenizer=tokenizer)) == saved(model)
    assert model.perplexity(counts) == model.perplexity(log)
