"""Time the main calls on the bundled sample: `pytest benches`."""

from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import ngramx
import numpy as np
import pytest
from corpus import gap_patterns, read_lines
from pytest_benchmark.fixture import BenchmarkFixture

QUERY = "download without registration"


@pytest.fixture(scope="module")
def model() -> ngramx.Model:
    return ngramx.demo()


@pytest.fixture(scope="module")
def log() -> Iterator[Path]:
    with resources.as_file(resources.files("ngramx") / "sample/queries.tsv") as path:
        yield path


@pytest.fixture(scope="module")
def pairs(log: Path) -> list[tuple[str, int]]:
    fields = (line.rsplit("\t", 1) for line in read_lines(log))
    return [(query, int(count)) for query, count in fields]


@pytest.fixture(scope="module")
def queries(pairs: list[tuple[str, int]]) -> list[str]:
    return [query for query, _ in pairs]


def test_score(benchmark: BenchmarkFixture, model: ngramx.Model) -> None:
    assert model.score("registration without download") < benchmark(model.score, QUERY) < 0


def test_score_batch(benchmark: BenchmarkFixture, model: ngramx.Model, queries: list[str]) -> None:
    scores = benchmark(model.score_batch, queries)
    np.testing.assert_allclose(scores, [model.score(query) for query in queries])


def test_fill(benchmark: BenchmarkFixture, model: ngramx.Model) -> None:
    assert benchmark(model.fill, "[download without *]")[0].word == "registration"


def test_fill_batch(benchmark: BenchmarkFixture, model: ngramx.Model, queries: list[str]) -> None:
    patterns = gap_patterns(queries[::10])
    best = [fills[0].word for fills in benchmark(model.fill_batch, patterns)]
    assert best == [model.fill(pattern)[0].word for pattern in patterns]


def test_train(benchmark: BenchmarkFixture, pairs: list[tuple[str, int]]) -> None:
    assert benchmark(ngramx.train, pairs).info["queries"] == sum(count for _, count in pairs)


@pytest.mark.parametrize("lazy", [False, True], ids=["checked", "lazy"])
def test_load(benchmark: BenchmarkFixture, model: ngramx.Model, tmp_path: Path, lazy: bool) -> None:
    path = tmp_path / "sample.ngx"
    model.save(path)
    assert benchmark(ngramx.load, path, lazy=lazy).score(QUERY) == model.score(QUERY)
