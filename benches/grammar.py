"""Print what the description-length searches find on the data given, and how long they take."""

import argparse
import time
from collections import Counter
from pathlib import Path

from ngramx.grammar import classes, induce, verb_frames
from options import existing_file
from report import table

VERBS = ["said", "thought", "wanted", "tried", "had", "took"]


def toy(path: Path, seeds: int) -> str:
    def outcome(seed: int) -> tuple[str, ...]:
        grammar = induce(path, seed=seed)
        verdicts = map(grammar.accepts, ["noam thinks mary hopes ethel ran", "john ran mary"])
        bits = f"{grammar.bits:.3f}", f"{grammar.flat_bits:.3f}"
        return (str(len(grammar.rules)), *bits, *map(str, verdicts))

    found = Counter(map(outcome, range(seeds)))
    header = ["Seeds", "Rules", "Bits", "Flat", "Accepts the good", "Accepts the bad"]
    return table(header, ([str(times), *cells] for cells, times in found.most_common()))


def verbs(path: Path, seeds: int) -> str:
    pairs = list(verb_frames(path, "VBD"))

    def row(seed: int) -> list[str]:
        start = time.process_time()
        found = classes(pairs, seed=seed)
        bits = f"{found.bits:,.0f}", f"{found.flat_bits:,.0f}"
        places = " ".join(str(found.of(verb)) for verb in VERBS)
        return [str(seed), str(len(found)), *bits, places, f"{time.process_time() - start:.1f}"]

    header = ["Seed", "Classes", "Bits", "One class", " ".join(VERBS), "CPU s"]
    return table(header, map(row, range(seeds)))


def queries(train: Path, test: Path) -> str:
    start = time.process_time()
    coarse = induce(train, sample=64).classes
    print(f"Inducing the classes took {time.process_time() - start:.1f} CPU s\n")

    def row(sample: int) -> list[str]:
        start = time.process_time()
        grammar = induce(train, classes=coarse, sample=sample)
        seconds, held_out = time.process_time() - start, grammar.coverage(test)
        return [
            *(f"{n:,.0f}" for n in (sample, len(grammar.rules), grammar.bits, grammar.flat_bits)),
            *(f"{share:.1%}" for share in (held_out.share, held_out.shuffled_share)),
            *(f"{bits:.3f}" for bits in (held_out.bits_per_word, held_out.flat_bits_per_word)),
            f"{seconds:.1f}{' (timed out)' if grammar.timed_out else ''}",
        ]

    header = ["Sample", "Rules", "Bits", "Flat", "Parsed", "Shuffled", "Bits a word", "Flat"]
    return table([*header, "CPU s"], map(row, [3_000, 30_000, 100_000]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--toy", type=existing_file, help="Dowman's example")
    add("--treebank", type=existing_file, help="an English treebank, as CoNLL-U")
    add("--queries", type=existing_file, nargs=2, metavar=("TRAIN", "TEST"))
    add("--seeds", type=int, default=200, help="for the example; the treebank gets a tenth")
    options = parser.parse_args()
    if options.toy:
        print(toy(options.toy, options.seeds), flush=True)
    if options.treebank:
        print(verbs(options.treebank, max(1, options.seeds // 10)), flush=True)
    if options.queries:
        print(queries(*options.queries))


if __name__ == "__main__":
    main()
