"""Check that the two systems built the same model, without which the times mean little."""

import json
import math
import re
from dataclasses import dataclass

import ngramx
from measure import output_of
from report import table
from workspace import Workspace


@dataclass(frozen=True)
class Summary:
    ngrams: list[int]
    perplexity: float
    without_oov: float


def summarize_ngramx(space: Workspace) -> Summary:
    model = ngramx.load(space.model)
    result = model.perplexity(space.test)
    return Summary(list(model.info["ngrams"]), result.value, result.without_oov)


def summarize_kenlm(space: Workspace) -> Summary:
    printed = output_of([space.query, "-v", "summary", space.probing], stdin=space.test)
    found = dict(re.findall(r"Perplexity (including|excluding) OOVs:\s+(\S+)", printed))
    ngrams = json.loads(space.kenlm_counts.read_text())
    return Summary(ngrams, float(found["including"]), float(found["excluding"]))


def agree(ours: Summary, theirs: Summary) -> bool:
    # KenLM sums in f32, so the last digits may differ.
    close = math.isclose(ours.perplexity, theirs.perplexity, rel_tol=1e-5)
    return close and ours.ngrams == theirs.ngrams


def parity_table(summaries: dict[str, Summary]) -> str:
    return table(
        ["Model", "n-grams by order", "Perplexity", "Without unknown words"],
        (
            [
                name,
                "; ".join(f"{count:,}" for count in summary.ngrams),
                f"{summary.perplexity:.4f}",
                f"{summary.without_oov:.4f}",
            ]
            for name, summary in summaries.items()
        ),
    )
