"""`ngramx.kenlm` answers as the real module does, call for call."""

import copy
import itertools
import json
import os
import pickle
import random
from pathlib import Path

import corpora
import ngramx
import pytest
from ngramx import kenlm as ours
from running import python, write

real = pytest.importorskip("kenlm")
# KenLM holds and adds its numbers in 32 bits.
CLOSE = {"rel": 1e-5, "abs": 1e-5}
ODD = ["unseen", "<s>", "</s>", "<unk>", "W0", "ёж"]


@pytest.fixture(params=[(2, None), (3, [0, 1]), (5, None)], ids=str)
def pair(request):
    order, prune = request.param
    model = ngramx.train([*corpora.zipf_log(1, 40, 500), ("ёж <unk> w0", 2)], order, prune=prune)
    model.to_arpa("model.arpa")
    model.save("model.ngx")
    return ours.Model("model.arpa"), real.Model("model.arpa")


def sentences():
    rng = random.Random(1)
    for text, _ in corpora.zipf_log(1, 40, 150):
        words = text.split()
        yield text
        words.insert(rng.randint(0, len(words)), rng.choice(ODD))
        yield rng.choice([" ", "\t", "  \n", "\x0b"]).join(words)
    yield from ["", " ", "w0\xa0w1", "<s> w0 </s>"]


def test_sentences_score_the_same(pair):
    saved = ours.Model("model.ngx")
    for text, bos, eos in itertools.product(sentences(), [True, False], [True, None]):
        expected = list(pair[1].full_scores(text, bos, eos))
        for model, form in (pair[0], text), (saved, text.encode()):
            assert model.score(form, bos, eos) == pytest.approx(
                pair[1].score(text, bos, eos), **CLOSE
            )
            found = list(model.full_scores(form, bos=bos, eos=eos))
            assert [row[1:] for row in found] == [row[1:] for row in expected]
            assert [row[0] for row in found] == pytest.approx([row[0] for row in expected], **CLOSE)
            assert model.perplexity(form) == pytest.approx(pair[1].perplexity(text), rel=1e-4)


def walk(module, model):
    """Each word's score, and the number of the first state that equals the one after it."""
    numbers, rows = {}, []
    for index, text in enumerate(sentences()):
        state, after, again = module.State(), module.State(), module.State()
        (model.BeginSentenceWrite if index % 3 else model.NullContextWrite)(state)
        for word in [*text.split(), "</s>"]:
            full = model.BaseFullScore(state, word, again)
            assert model.BaseScore(state, word, after) == full.log_prob
            assert after == again and not after < again and after >= again
            number = numbers.setdefault(copy.copy(after), len(numbers))
            rows.append(
                (full.log_prob, full.ngram_length, full.oov, number, after == module.State())
            )
            state, after = after, state
    return rows


def test_states_score_and_compare_the_same(pair):
    found, expected = walk(ours, pair[0]), walk(real, pair[1])
    assert [row[1:] for row in found] == [row[1:] for row in expected]
    assert [row[0] for row in found] == pytest.approx([row[0] for row in expected], **CLOSE)


def test_the_rest_of_the_contract_is_the_same(pair):
    def facts(module):
        model, config = module.LanguageModel(b"model.arpa", module.Config()), module.Config()
        constants = [module.LoadMethod, module.ARPALoadComplain]
        return [
            (model.path, model.order, bool(model), repr(model), isinstance(model, module.Model)),
            [word in model for word in [*ODD, "w0", b"w0", b"\xff", "", "w0 w1"]],
            (config.load_method, config.show_progress, config.arpa_complain),
            [{name: getattr(it, name) for name in dir(it) if name.isupper()} for it in constants],
            [name for name in dir(real.Model) if name[0] != "_" and not hasattr(model, name)],
            [name for name in dir(real) if name[0].isupper() and not hasattr(module, name)],
        ]

    assert facts(ours) == facts(real)
    for model in pair:
        with pytest.raises(TypeError):
            model.score(3)


@pytest.mark.parametrize("content", [None, "", "\\data\\\nngram 1=3\n"])
def test_a_failure_to_load_is_an_os_error(content):
    if content is not None:
        write("bad.arpa", content)
    for module in ours, real:
        with pytest.raises(OSError, match=r"bad\.arpa"):
            module.Model("bad.arpa")


def test_a_state_can_be_its_own_successor_and_a_copy_stays_apart(pair):
    model, state = pair[0], ours.State()
    model.BeginSentenceWrite(state)
    before = copy.deepcopy(state)
    scores = [model.BaseScore(state, word, state) for word in ("w0", "w1")]
    assert sum(scores) == pytest.approx(model.score("w0 w1", eos=False))
    assert before != state


def test_a_model_pickles_and_can_be_subclassed(pair):
    class Named(ours.Model):
        def __init__(self, name):
            super().__init__(Path(f"{name}.ngx"))

    again = pickle.loads(pickle.dumps(pair[0]))
    assert (again.score("w0"), again.path) == (pair[0].score("w0"), pair[0].path)
    assert Named("model").path == os.fsencode(Path("model.ngx").absolute())


DECODE = """
import importlib.util, json, sys
import numpy as np

if sys.argv[1] == "ours":
    import ngramx.kenlm
    ngramx.kenlm.install()
import kenlm
from pyctcdecode import build_ctcdecoder

labels = ["", " ", *"abcdefghijklmnopqrstuvwxyz"]
decoder, rng, beams = build_ctcdecoder(labels, "model.arpa"), np.random.default_rng(1), []
for text in ["download without registration", "how to tie a tie", "weather in london today"]:
    logits = rng.normal(size=(2 * len(text), len(labels)))
    for at, letter in enumerate(text):
        logits[2 * at, labels.index(letter)] += 4
        logits[2 * at + 1, 0] += 6
    beams += [(beam[0], beam[-1]) for beam in decoder.decode_beams(logits, beam_width=30)[:5]]
print(json.dumps([importlib.util.find_spec("kenlm").name, kenlm.State.__module__, beams]))
"""


def test_pyctcdecode_gives_the_same_transcripts_and_scores(demo):
    pytest.importorskip("pyctcdecode")
    demo.to_arpa("model.arpa")
    (*names, found), (*real_names, expected) = (
        json.loads(python(DECODE, which).stdout) for which in ("ours", "real")
    )
    assert (names, real_names) == (["ngramx.kenlm"] * 2, ["kenlm"] * 2)
    assert len(expected) > 3
    assert found == [[text, pytest.approx(score, abs=1e-4)] for text, score in expected]
