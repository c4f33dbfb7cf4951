"""Lists the words that follow a phrase in an exported keyword file.

    python examples/next_words.py keywords.csv "garden hose"

Each line is a word and how often it followed the phrase, anywhere in a query. The file's encoding,
columns and totals are found as docs/sources.md describes.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import ngramx


def next_words(export: Path, phrase: str, k: int, column: str | None) -> list[tuple[str, int]]:
    """The `k` words most often seen after the phrase, with their counts."""
    # A model can count only what fits its order.
    model = ngramx.train(export, order=len(phrase.split()) + 1, count=column)
    # Open edges go by raw counts, and `predict(phrase, bos=False)` would not. They are still
    # smoothed, so this takes every word and sorts by the count itself, which is 0 for a guess.
    fills = model.fill(f"... {ngramx.escape(phrase)} * ...", k=len(model.vocab))
    return Counter({fill.word: fill.count for fill in fills if fill.count}).most_common(k)


def main() -> None:
    parser = argparse.ArgumentParser(description="List the words that follow a phrase.")
    parser.add_argument("export", type=Path, help="a CSV, TSV, JSON Lines or Parquet file")
    parser.add_argument("phrase")
    parser.add_argument("-k", type=int, default=10, help="the most words to list")
    parser.add_argument("--count", help="the column of counts (default: by a usual name)")
    parser.add_argument("--no-count", dest="count", action="store_const", const=False)
    arguments = parser.parse_args()
    try:
        found = next_words(arguments.export, arguments.phrase, arguments.k, arguments.count)
    except (ngramx.Error, OSError) as error:
        sys.exit(str(error))
    for word, count in found:
        print(word, count, sep="\t")


if __name__ == "__main__":
    main()
