"""Print perplexity against size, for both ways to prune a model."""

import argparse
from time import perf_counter

import ngramx
from options import existing_file
from report import show, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=existing_file)
    parser.add_argument("test", type=existing_file)
    options = parser.parse_args()

    def row(name: str, model: ngramx.Model, start: float) -> list[str]:
        seconds, info = perf_counter() - start, model.info
        perplexity = f"{model.perplexity(options.test).value:.1f}"
        sizes = [f"{sum(info['ngrams']):,}", show(info["bytes"], "bytes")]
        return [name, *sizes, perplexity, show(seconds)]

    start = perf_counter()
    whole = ngramx.train(options.train)
    rows = [row("`train`", whole, start)]
    for threshold in 1e-8, 1e-7, 3e-7, 1e-6, 1e-5:
        start = perf_counter()
        rows.append(row(f"`prune({threshold:g})`", whole.prune(threshold), start))
    for counts in [0, 0, 1], [0, 1]:
        start = perf_counter()
        by_counts = ngramx.train(options.train, prune=counts)
        rows.append(row(f"`train(prune={counts})`", by_counts, start))
    print(table(["Model", "N-grams", "File", "Perplexity", "Time"], rows))


if __name__ == "__main__":
    main()
