"""Editors, mocks and pickles for Spark evaluate annotations, which an import does not."""

import importlib
import inspect
import pkgutil

import ngramx
import pytest

FOUND = pkgutil.walk_packages(ngramx.__path__, "ngramx.")
MODULES = [it.name for it in FOUND if not it.name.endswith(("__main__", "_native"))]


def functions(owner, module):
    for member in list(vars(owner).values()):
        if getattr(member, "__module__", None) == module:
            if inspect.isclass(member):
                yield from functions(member, module)
            elif inspect.isfunction(function := inspect.unwrap(member)):
                yield function


def unreadable(module):
    for function in functions(module, module.__name__):
        try:
            inspect.signature(function)
        except Exception as error:
            yield f"{function.__qualname__}: {error}"


@pytest.mark.parametrize("name", MODULES)
def test_every_signature_can_be_read(name):
    if "spark" in name:
        pytest.importorskip("pyspark")
    assert list(unreadable(importlib.import_module(name))) == []


def test_a_name_that_only_a_checker_knows_is_caught(monkeypatch):
    namespace = {"__name__": "ngramx.model"}
    exec("def broken(x: Missing): ...", namespace)
    monkeypatch.setattr(ngramx.Model, "broken", namespace["broken"], raising=False)
    assert "broken: name 'Missing' is not defined" in unreadable(ngramx.model)
