"""The report is one safe page that keeps rare things to itself."""

import random
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import ngramx
import pytest
from ngramx.analysis import report
from running import command, files, write

HOSTILE = [
    "<script>alert(1)</script>",
    "$_{$",
    "$x$",
    "bell\x07\x1b[0m",
    "]]>&amp;\uffff",
    "'\"><img",
]
# Seen four times, in the places where common words are: a noun, a verb and a character.
SECRETS = ["zyxqwv", "embezzle", "ж"]
CARDS = {
    "Zipf's law",
    "Vocabulary growth",
    "Query lengths",
    "Characters",
    "Parts of speech",
    "The ten commonest verbs",
    "The commonest",
    "Side by side",
    "What differs most",
    "Guessing a missing word",
    "With ten guesses",
    "Similar words",
    "Induced classes",
    "A map of the words",
    "A map of the characters",
    "A grammar",
    "Parse trees",
}


class Page(HTMLParser):
    """What a browser would find: the tags, the attributes, and each card's pieces of text."""

    def __init__(self, path):
        super().__init__()
        self.html = Path(path).read_text(encoding="utf-8")
        self.tags, self.attributes, self._cards = [], [], [[]]
        self.feed(self.html)
        self.cards = {title: texts for title, *texts in self._cards[1:]}

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "article":
            self._cards.append([])

    def handle_data(self, data):
        if data.strip() and self.tags[-1] not in ("style", "h2", "footer"):
            self._cards[-1].append(data)

    def quoting(self, text):
        return {title for title, texts in self.cards.items() if any(text in it for it in texts)}


def planted(folder, **options):
    pick, things = random.Random(1).choice, ["shoes", "boots", "hats", *HOSTILE]
    colours, ends = ["red", "tan", "blue", "pink"], ["online", "today", "cheap"]
    log = [f"buy {pick(colours)} {pick(things)} {pick(ends)}" for _ in range(400)]
    log += [f"buy {colour} zyxqwv online" for colour in colours]
    log += [f"embezzle {colour} shoes today" for colour in colours]
    log += [f"buy {colour} ж cheap" for colour in colours]
    # Common, and yet too rare for the models, which see each query once.
    log += ["youtube"] * 50
    source = write(folder / "<b>$_{$\x01.txt", "\n".join(log))
    # So large that even four uses would be a significant rise.
    against = {"weather forecast": 10**7}
    return Page(report(source, folder / "page.html", against=against, seconds=0.5, **options))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("private"))


def test_every_card_has_a_sentence_and_something_to_show(page):
    assert set(page.cards) == CARDS
    for sentence, *shown in page.cards.values():
        assert sentence.endswith(".") and len(shown) > 3, sentence


def test_nothing_rare_is_quoted(page):
    for secret in [*SECRETS, "private"]:
        assert secret not in page.html


def test_the_secrets_would_show_without_the_floor(tmp_path):
    page = planted(tmp_path, min_count=4)
    assert {"Similar words", "A map of the words"} <= page.quoting("zyxqwv")
    assert {"The ten commonest verbs", "Induced classes"} <= page.quoting("embezzle")
    assert {"Characters", "A map of the characters"} & page.quoting("ж")


def test_a_rare_phrase_of_common_words_is_not_quoted():
    log = {"ann owes tom": 4} | {
        f"{word} {n}": 1 for word in ("ann", "owes", "tom") for n in range(9)
    }
    options = {"against": {"weather": 10**7}, "language": False, "seconds": 0.2}
    shown = Page(report(log, "shown.html", min_count=4, **options))
    assert {"The commonest", "What differs most"} <= shown.quoting("ann owes tom")
    assert "Parse trees" in shown.quoting("owes")
    hidden = Page(report(log, "hidden.html", **options))
    assert "owes" in hidden.html and not re.search("ann owes|owes tom", hidden.html)
    assert "Parse trees" not in hidden.quoting("owes")


def test_text_stays_text(page):
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert {"The commonest", "A map of the words", "Induced classes"} <= page.quoting("<script>")
    assert "A map of the words" in page.quoting("$x$")
    assert "Zipf's law" in page.quoting("<b>$_{$\\x01.txt")
    assert page.html.replace("\n", "").isprintable()
    drawings = re.findall(r"<svg.*?</svg>", page.html, re.DOTALL)
    assert len([ElementTree.fromstring(it) for it in drawings]) > 11


def test_the_page_needs_no_other_file(page):
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert links and all(link.startswith("#") for link in links)
    assert not re.search(r"url\((?!#)|@import", page.html)


@pytest.mark.parametrize("log", [["alone"], {"a b": 5, "c": 1}, {"7": 2**40, "<s> <unk>": 9}])
def test_a_tiny_log_says_what_is_left_out(log):
    page = Page(report(log, "tiny.html", seconds=0.2))
    assert "A map of the words" in page.quoting("Left out")
    assert "alone" not in page.html


def test_a_missing_tagger_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymorphy3", None)
    page = Page(report({"купить туфли": 5}, "page.html", language="ru", seconds=0.2))
    assert page.quoting("ngramx[ru]") == {"Parts of speech"}


def test_the_command_reads_russian_from_a_pipe():
    log = "".join(f"купить туфли {size}\n" for size in range(30))
    done = command("report", "-o", "page.html", "--title", "Обувь", "--seconds", "0.2", stdin=log)
    page = Page("page.html")
    assert (done.stdout, done.stderr, files()) == ("", "", ["page.html"])
    assert "<h1>Обувь</h1>" in page.html
    assert "The ten commonest verbs" in page.quoting("купить")


def test_a_source_is_never_overwritten():
    log = write("logs/log.txt", "red shoes\n")
    ngramx.count(log, output="log.ngc")
    with log.open("rb") as stream:
        for source, against, output in [
            (log, None, log),
            ("logs", None, log),
            (stream, None, log),
            (["a"], "logs/*.txt", log),
            (ngramx.Counts.load("log.ngc"), None, "log.ngc"),
        ]:
            with pytest.raises(ngramx.OptionError, match="overwritten"):
                report(source, output, against=against)
    assert log.read_text() == "red shoes\n"


@pytest.mark.parametrize(
    "options", [{}, {"seconds": 0}, {"language": "fr"}, {"title": 1}, {"tokenizer": "chars"}]
)
def test_a_failure_leaves_the_old_page(options):
    old = write("page.html", "old")
    with pytest.raises(ngramx.Error):
        report(["a"] if options else [], old, **options)
    assert (old.read_text(), files()) == ("old", ["page.html"])


def test_an_output_that_cannot_be_written_fails_before_the_log_is_read():
    log = iter(["red shoes"])
    with pytest.raises(OSError):
        report(log, "missing/page.html")
    assert list(log) == ["red shoes"]
