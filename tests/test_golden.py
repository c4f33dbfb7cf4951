"""Files that a release saved open whole in every later one. Never remake them: add others.

Those of version 1 hold the 400 commonest queries of the bundled sample. The model is of order 3,
generalised, with English tags and one concept. The answers are what that release gave.
"""

import json
from pathlib import Path

import ngramx
import pytest

GOLDEN = Path(__file__).parent / "golden"
VERSIONS = sorted(path.stem for path in GOLDEN.glob("*.ngx"))


def answers(model):
    texts = ["download without registration", "скачать без смс", "how to xyzzy"]
    patterns = [
        "download * registration",
        "how to * *",
        "... без *",
        "* :NOUN",
        "download * *:@extras",
    ]
    fills = [model.fill(it, 3, generalize=flag) for it in patterns for flag in (True, False)]
    return {
        "exact": {
            "vocabulary": list(model.vocab),
            "trigrams": dict(model.ngrams(3)),
            "classes": list(map(list, model.classes)),
            "tags": model.tags("registration"),
            "fills": [[fill.text for fill in best] for best in fills],
        },
        "scores": [*model.score_batch(texts), *(fill.score for best in fills for fill in best)],
    }


def test_the_current_version_has_files(demo):
    assert f"v{demo.info['format_version']}" in VERSIONS


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("version", VERSIONS)
def test_the_model_gives_the_same_answers(version, lazy):
    found = answers(ngramx.load(GOLDEN / f"{version}.ngx", lazy=lazy))
    expected = json.loads((GOLDEN / f"{version}.json").read_bytes())
    assert found["exact"] == expected["exact"]
    assert found["scores"] == pytest.approx(expected["scores"], rel=1e-9)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_counts_are_those_of_the_model(version):
    counts, model = (
        ngramx.Counts.load(GOLDEN / f"{version}.ngc"),
        ngramx.load(GOLDEN / f"{version}.ngx"),
    )
    assert dict(ngramx.train(counts, 3).ngrams(3)) == dict(model.ngrams(3))
