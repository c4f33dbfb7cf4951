"""Draw the speed ratios in one or more JSON files from compare.py. Needs matplotlib."""

import argparse
import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from options import existing_file
from report import digits

# The ratio of each row, by corpus.
Ratios = dict[str, dict[str, float]]
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]


def read_ratios(paths: list[Path]) -> Ratios:
    """Files of one corpus and order are merged, and a later file wins."""
    ratios: Ratios = {}
    for path in paths:
        results = json.loads(path.read_text())
        corpus = f"{results['corpus']}, order {results['order']}"
        for row in results["rows"]:
            # Its ratio is in the hundreds, and would flatten every other bar.
            if row["kind"] == "speed" and row["work"] != "`distribution`":
                label = f"{row['work']}\nbeside {row['beside']}".replace("`", "")
                ratios.setdefault(corpus, {})[label] = row["ratio"]
    return ratios


def draw(ratios: Ratios) -> Figure:
    labels = list(dict.fromkeys(label for rows in ratios.values() for label in rows))
    height = 0.8 / len(ratios)
    inches = 0.9 + len(labels) * max(0.4, 0.16 * len(ratios))
    figure = Figure(figsize=(8, inches), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=COLOURS)
    for index, (corpus, rows) in enumerate(ratios.items()):
        places = [labels.index(label) - 0.4 + (index + 0.5) * height for label in rows]
        bars = axes.barh(places, list(rows.values()), height, label=corpus)
        axes.bar_label(bars, [f"{digits(ratio)}x" for ratio in rows.values()], padding=3, size=8)
    axes.axvline(1, color="0.3", linewidth=0.8, linestyle="--")
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_xlabel("KenLM's time over ngramx's time (dashed: equal speed)")
    axes.margins(x=0.1)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=min(len(ratios), 3), frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=existing_file)
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .svg or .png file")
    options = parser.parse_args()
    ratios = read_ratios(options.results) or sys.exit("these results have no speed rows")
    # Text kept as text makes a small file. A fixed salt and no date make it reproducible.
    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "ngramx"})
    draw(ratios).savefig(options.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
