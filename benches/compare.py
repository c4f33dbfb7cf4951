"""Measure ngramx beside KenLM on any corpus, and print Markdown tables.

The text should be NFKC, lower case and split by spaces, so that both see the same words.
lmplz's start-up time grows with -S, so on a small corpus try a lower --kenlm-memory too.
"""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import asking
import moving
import parity
import querying
import training
from options import existing_file, positive, size
from report import Row, comparison_table
from threads import measure_stages, stage_table
from workspace import Workspace

ROWS = [
    "train",
    "arpa",
    "budget",
    "score",
    "cli",
    "fill",
    "ask",
    "size",
    "load",
    "import",
    "state",
    "stages",
]
QUERY_GROUPS: list[tuple[str, Callable[[Workspace], Iterator[Row]]]] = [
    ("score", querying.score_rows),
    ("score", querying.word_id_rows),
    ("cli", querying.cli_rows),
    ("fill", asking.fill_rows),
    ("ask", asking.question_rows),
    ("size", querying.size_rows),
    ("load", querying.load_rows),
    ("import", moving.import_rows),
    ("state", moving.stand_in_rows),
]


def row_names(text: str) -> set[str]:
    names = set(text.split(","))
    if unknown := names - set(ROWS):
        raise argparse.ArgumentTypeError(f"{sorted(unknown)} not among {','.join(ROWS)}")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("train", type=existing_file, help="one sentence a line: plain, .gz, .bz2, .xz or .zst")
    add("test", type=existing_file, help="the text to score and fill")
    add("--order", type=positive, default=5, help="default: 5")
    add("--kenlm", type=Path, metavar="BIN_DIR", help="KenLM's programs (default: PATH)")
    add("--rows", type=row_names, default=set(ROWS), help=f"default: {','.join(ROWS)}")
    add("--repeat", type=positive, default=3, help="runs behind each median (default: 3)")
    add("--kenlm-repeat", type=positive, help="the same for KenLM's training (default: --repeat)")
    add("--memory", type=size, default="512MB", help="for the budget row (default: 512MB)")
    add("--kenlm-memory", type=size, default="8GB", help="lmplz -S in other rows (default: 8GB)")
    add("--lines", type=positive, default=10**7, help="for the cli row (default: 10000000)")
    add("--fill-lines", type=positive, default=10_000, help="for fill and ask (default: 10000)")
    add("--work-dir", type=Path, help="keep files here, and reuse KenLM's model for query rows")
    add("--json", type=Path, metavar="FILE", help="also save every sample, for chart.py")
    options = parser.parse_args()
    options.kenlm_repeat = options.kenlm_repeat or options.repeat
    return options


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    cpu = names[0] if names else platform.machine()
    return f"{cpu}, {os.cpu_count()} CPUs, {platform.system()}, Python {platform.python_version()}"


def measure_rows(space: Workspace, notes: list[str]) -> Iterator[Row]:
    wanted = space.options.rows
    if wanted & {"train", "arpa"}:
        yield from training.train_rows(space)
    if "budget" in wanted:
        yield from training.budget_rows(space)
    if not wanted & {"train", "budget"}:
        training.train_ngramx(space)
    if not space.probing.exists():
        training.train_kenlm(space, space.options.kenlm_memory)
    # Writing the models back to disk must not compete with the queries.
    os.sync()
    for name, group in QUERY_GROUPS:
        try:
            if name in wanted:
                yield from group(space)
        except querying.ModuleCannotLoad as error:
            print(error, file=sys.stderr)
            notes.append(
                f"Skipped the {name} rows that need the `kenlm` module, "
                f"which cannot load this model of order {space.options.order}."
            )


def compare(space: Workspace) -> None:
    options, machine = space.options, describe_machine()
    rows: list[Row] = []
    notes: list[str] = []
    for row in measure_rows(space, notes):
        print(f"{row.work}, beside {row.beside}: {row.ratio:.2f}x the {row.kind}", file=sys.stderr)
        rows.append(row)
    stages = measure_stages(space) if "stages" in options.rows else []
    summaries = {"ngramx": parity.summarize_ngramx(space), "KenLM": parity.summarize_kenlm(space)}
    if not parity.agree(*summaries.values()):
        notes.append("The models differ. Is the corpus tiny, or its text not yet normalised?")

    print(f"## {options.train.name}, order {options.order}\n")
    print(f"Medians, with {options.test.name} as the test text. {machine}.\n")
    if rows:
        print(comparison_table(rows))
    if stages:
        print(stage_table(stages))
    print(parity.parity_table(summaries), *notes, sep="\n")
    if options.json:
        results = {
            "corpus": options.train.name,
            "test": options.test.name,
            "order": options.order,
            "machine": machine,
            "rows": [row.as_json() for row in rows],
            "stages": [asdict(stage) for stage in stages],
            "parity": {name: asdict(summary) for name, summary in summaries.items()},
            "notes": notes,
        }
        options.json.write_text(json.dumps(results, indent=1) + "\n")


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="ngramx-bench-") as temporary:
        folder = options.work_dir or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        compare(Workspace(options, folder))


if __name__ == "__main__":
    main()
