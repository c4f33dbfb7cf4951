"""The examples in docstrings and in the manual run as written."""

import doctest
import importlib
import re
from pathlib import Path

import ngramx
import pytest
from running import PAGES, fenced

PACKAGE = Path(ngramx.__file__).parent


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        # Spark's examples need a cluster.
        if ">>>" in path.read_text(encoding="utf-8") and "spark" not in parts:
            yield importlib.import_module(".".join(parts).removesuffix(".__init__"))


def docstrings():
    finder = doctest.DocTestFinder()
    tests = [test for module in modules() for test in finder.find(module)]
    # The finder skips what a module did not define, and so all that is written in Rust.
    for owner in ngramx, ngramx.Model, ngramx.Fill:
        for name in dir(owner):
            member = getattr(owner, name)
            if type(member).__name__.endswith(("_descriptor", "builtin_function_or_method")):
                tests.append(parse(member.__doc__ or "", f"{owner.__name__}.{name}"))
    return [test for test in tests if test.examples]


def parse(text, name):
    return doctest.DocTestParser().get_doctest(text, {}, name, name, 0)


def failures(test):
    report = []
    test.globs = {"ngramx": ngramx}
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    doctest.DocTestRunner(verbose=False, optionflags=flags).run(test, out=report.append)
    return "".join(report)


@pytest.mark.parametrize("test", docstrings(), ids=lambda test: test.name)
def test_docstring(test):
    assert not (report := failures(test)), report


def session(page):
    """A page's sessions as one, so that a block can use the names of those before it."""
    return parse(fenced(page.read_text(encoding="utf-8"), "python"), page.name)


@pytest.mark.parametrize(
    "page", [it for it in PAGES if session(it).examples], ids=lambda it: it.name
)
def test_page(page):
    assert not (report := failures(session(page))), report


def test_no_block_is_in_a_language_that_no_test_runs():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        known = {"python", "sh", *["py"] * (page.name == "spark.md")}
        assert set(re.findall(r"```(\w*)", text)[::2]) <= known, page.name
        assert bool(fenced(text, "python").strip()) == bool(session(page).examples), page.name


def test_both_python_and_rust_docstrings_are_found():
    names = {test.name for test in docstrings()}
    assert {"ngramx", "ngramx.model.Model.fill", "Model.score", "ngramx.escape"} <= names


def test_a_wrong_example_on_a_page_is_caught():
    page = "```python\n>>> x = 1\n```\nProse.\n```python\n>>> x + 1\n{}\n```\n"
    assert failures(parse(fenced(page.format(2), "python"), "page")) == ""
    assert "line 6" in failures(parse(fenced(page.format(3), "python"), "page"))
