"""Lists the words that follow a phrase in an exported keyword file.

    python examples/next_words.py keywords.csv "garden hose"

Each line is a word and how often it followed the phrase, anywhere in a query. The file's encoding,
columns and totals are found as docs/sources.md describes.
"""

import argparse
from pathlib import Path

import ngramx


def next_words(export: Path, phrase: str, k: int) -> list[tuple[str, int]]:
    """The words seen after the phrase, among the `k` likeliest, with their counts."""
    # A model can count only what fits its order.
    model = ngramx.train(export, order=len(phrase.split()) + 1)
    # Open edges rank by raw counts. `predict(phrase, bos=False)` would rank by how many different
    # words came before, as KenLM does.
    fills = model.fill(f"... {ngramx.escape(phrase)} * ...", k=k)
    # Fills include guesses, whose count is 0.
    return [(fill.word, fill.count) for fill in fills if fill.count]


def main() -> None:
    parser = argparse.ArgumentParser(description="List the words that follow a phrase.")
    parser.add_argument("export", type=Path, help="a CSV, TSV, JSON Lines or Parquet file")
    parser.add_argument("phrase")
    parser.add_argument("-k", type=int, default=10, help="the most words to list")
    arguments = parser.parse_args()
    for word, count in next_words(arguments.export, arguments.phrase, arguments.k):
        print(word, count, sep="\t")


if __name__ == "__main__":
    main()
