"""A beam search written for KenLM, in which only the import has changed.

    ngramx train text.txt -o model.ngx --tokenizer verbatim
    python examples/kenlm_decoder.py model.ngx "eye|i" "want" "two|to" "by|buy"

Each argument lists the words that a recogniser may have heard at one place. The output is the best
sentence and its log10 probability. The model may be an ARPA file, but not a KenLM binary. As in
KenLM, words are not normalised, so their case must be the model's.
"""

import argparse
from typing import NamedTuple

from ngramx import kenlm  # Was: import kenlm


class Hypothesis(NamedTuple):
    score: float
    words: tuple[str, ...]
    state: kenlm.State


def extend(model: kenlm.Model, hypothesis: Hypothesis, word: str) -> Hypothesis:
    state = kenlm.State()
    score = model.BaseScore(hypothesis.state, word, state)
    return Hypothesis(hypothesis.score + score, (*hypothesis.words, word), state)


def decode(model: kenlm.Model, places: list[list[str]], width: int) -> tuple[str, float]:
    """The best sentence found with one word from each place, and its score."""
    start = kenlm.State()
    model.BeginSentenceWrite(start)
    beam = [Hypothesis(0.0, (), start)]
    for words in [*places, ["</s>"]]:
        longer = [extend(model, hypothesis, word) for hypothesis in beam for word in words]
        # Equal states have the same future, so only the best of each is kept.
        best: dict[kenlm.State, Hypothesis] = {}
        for hypothesis in sorted(longer, key=lambda hypothesis: -hypothesis.score):
            best.setdefault(hypothesis.state, hypothesis)
        beam = list(best.values())[:width]
    return " ".join(beam[0].words[:-1]), beam[0].score


def main() -> None:
    parser = argparse.ArgumentParser(description="Choose the likeliest word at each place.")
    parser.add_argument("model", help="an .ngx or ARPA file")
    parser.add_argument("places", nargs="+", help="the words for one place, joined by |")
    parser.add_argument("--beam", type=int, default=16, help="hypotheses to keep at each place")
    arguments = parser.parse_args()
    places = [place.split("|") for place in arguments.places]
    sentence, score = decode(kenlm.Model(arguments.model), places, arguments.beam)
    print(f"{sentence}\t{score:.4f}")


if __name__ == "__main__":
    main()
