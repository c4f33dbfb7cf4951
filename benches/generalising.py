"""Print what each kind of template adds, and with --kenlm what generalising costs."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import ngramx
from corpus import Questions, gap_patterns, read_lines, write_plain
from measure import NGRAMX, alternate, run, timer
from options import existing_file
from report import Row, comparison_table, show, table
from workspace import lmplz

KINDS = ["classes", "cooccurrence", "skips", "topics", "tags"]


def _gain(value: float, band: float) -> str:
    return f"{100 * value:+.2f} ± {100 * band:.2f}"


def ablate(options: argparse.Namespace) -> None:
    plain, kinds = ngramx.train(options.train), KINDS if options.language else KINDS[:-1]
    base = ngramx.evaluate(plain, options.test)
    perplexity = f"{plain.perplexity(options.test).value:.1f}"
    rows = [["Kneser-Ney", f"{100 * base.top1:.2f}", f"{100 * base.top10:.2f}", perplexity]]
    # A whole log has no use for "phrases", so that row shows what the ranker adds by itself.
    choices = [["phrases"], *([kind] for kind in kinds), KINDS[:-1], *[KINDS] * ("tags" in kinds)]
    for chosen in choices:
        language = options.language if "tags" in chosen else None
        model = ngramx.train(options.train, generalize=chosen, language=language)
        gain = ngramx.compare(plain, model, options.test).gain
        gains = [_gain(gain.top1, gain.top1_band), _gain(gain.top10, gain.top10_band)]
        rows.append([", ".join(chosen), *gains, f"{model.perplexity(options.test).value:.1f}"])
    print(table(["Templates", "Top 1", "Top 10", "Perplexity"], rows))


def price(options: argparse.Namespace, folder: Path) -> None:
    import kenlm

    text, arpa, probing, file = (folder / name for name in ("text", "arpa", "probing", "model"))
    write_plain(options.train, text)
    theirs = run(lmplz(options.kenlm / "lmplz", 5, "8G", folder), text, arpa).seconds
    theirs += run([options.kenlm / "build_binary", "probing", arpa, probing]).seconds
    ours = run([*NGRAMX, "train", text, "--generalize", "-o", file])
    model, reference = ngramx.load(file), kenlm.Model(str(probing))
    print(f"Training: {show(ours.seconds)} and {show(ours.peak_bytes, 'bytes')};", end=" ")
    print(f"KenLM: {show(theirs)}. File: {show(model.info['bytes'], 'bytes')}")

    lines = read_lines(options.test)[: options.lines]
    patterns, made = gap_patterns(lines), Questions(lines)
    contexts, prefixes = made.contexts(), made.prefixes()
    unit = timer(lambda: list(map(reference.score, lines)))
    rows = []
    for name, call, size in [
        ("fill", lambda: [len(model.fill(pattern)) for pattern in patterns], len(patterns)),
        ("fill_batch", lambda: model.fill_batch(patterns, threads=1), len(patterns)),
        ("score", lambda: list(map(model.score, lines)), len(lines)),
        ("score_batch", lambda: model.score_batch(lines, threads=1), len(lines)),
        ("predict", lambda: [len(model.predict(context)) for context in contexts], len(lines)),
        ("complete", lambda: [len(model.complete(prefix)) for prefix in prefixes], len(lines)),
    ]:
        times, units = alternate(timer(call), unit, 3)
        each = [it / size for it in times], [it / len(lines) for it in units]
        rows.append(Row(f"`{name}`", "one `kenlm.Model.score` call", *each, "cost"))
    print(comparison_table(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=existing_file)
    parser.add_argument("test", type=existing_file)
    parser.add_argument("--language", help="also try this language's tags")
    parser.add_argument("--kenlm", type=Path, help="the folder of lmplz and build_binary")
    parser.add_argument("--lines", type=int, default=10_000, help="test lines to time")
    options = parser.parse_args()
    if options.kenlm is None:
        return ablate(options)
    with TemporaryDirectory() as folder:
        price(options, Path(folder))


if __name__ == "__main__":
    main()
