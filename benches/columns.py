"""Time columns beside lists, and tables beside plain text: `python benches/columns.py LOG`."""

import argparse
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb
import ngramx
import pandas as pd
import polars as pl
import pyarrow as pa
from corpus import write_lines
from report import table


def best(calls: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The calls take turns, so that a busy moment costs them all alike."""
    times = [[timeit.timeit(call, number=1) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, map(min, zip(*times, strict=True)), strict=True))


def show(title: str, seconds: dict[str, float], rows: int) -> None:
    first = next(iter(seconds.values()))
    cells = ([name, f"{s / rows * 1e9:.0f}", f"{s / first:.2f}"] for name, s in seconds.items())
    print(table([title, "ns a row", "Time against the first"], cells), flush=True)


def columns(queries: list[str]) -> dict[str, object]:
    array = pa.array(queries)
    duckdb.from_arrow(pa.table({"query": array})).create("log")
    return {
        "list": queries,
        "PyArrow": array,
        "PyArrow dictionary": array.dictionary_encode(),
        "pandas": pd.Series(queries),
        "pandas objects": pd.Series(queries, dtype=object),
        "Polars": pl.Series(queries),
        "DuckDB": duckdb.table("log"),
    }


def files(queries: list[str], folder: Path) -> dict[str, Path]:
    paths = {kind: folder / f"log.{kind}" for kind in ("txt", "tsv", "csv", "parquet", "jsonl")}
    write_lines(paths["txt"], queries)
    write_lines(paths["tsv"], (f"{query}\t1" for query in queries))
    frame = pl.DataFrame({"query": queries}).with_columns(count=1).with_row_index("id")
    frame.write_csv(paths["csv"])
    frame.write_parquet(paths["parquet"])
    frame.write_ndjson(paths["jsonl"])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="one query on each line")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with options.log.open(encoding="utf-8") as file:
        queries = [line.rstrip("\n") for line in islice(file, options.rows)]
    model = ngramx.train(iter(queries))
    calls = {name: partial(model.score_batch, it) for name, it in columns(queries).items()}
    show("`score_batch` of", best(calls, options.rounds), len(queries))
    with tempfile.TemporaryDirectory() as folder:
        paths = files(queries, Path(folder))
        calls = {name: partial(ngramx.count, path) for name, path in paths.items()}
        show("`count` of", best(calls, options.rounds), len(queries))


if __name__ == "__main__":
    main()
