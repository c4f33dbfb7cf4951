"""Models pickle, and work in other processes and on many threads."""

import copy
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ngramx
import pytest
from running import flipped, python, saved, script, write


def test_a_saved_model_pickles_by_name(demo):
    demo.save("model.ngx")
    content = pickle.dumps(ngramx.load("model.ngx"))
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    assert len(content) < 1000
    assert saved(pickle.loads(pickle.dumps(pickle.loads(content)))) == saved(demo)


def test_a_model_with_no_file_travels_whole(demo):
    write("model.pickle", pickle.dumps([demo, demo.vocab, demo.ngrams(2)]))
    code = "import pickle; print(pickle.load(open('model.pickle', 'rb'))[0].score('how to'))"
    assert float(python(code).stdout) == demo.score("how to")
    assert copy.deepcopy(demo) is copy.copy(demo) is demo


@pytest.mark.parametrize("lazy", [False, True])
def test_a_pickle_never_opens_the_model_that_replaced_its_own(lazy):
    ngramx.train(["red shoes"], output="model.ngx")
    old = ngramx.load("model.ngx", lazy=lazy)
    before = pickle.dumps(old)
    pickle.loads(before)
    new = ngramx.train(["red boots"], output="model.ngx")
    assert "shoes" in pickle.loads(pickle.dumps(old))
    for replace in new.save, new.to_arpa:
        replace("model.ngx")
        with pytest.raises(ngramx.ModelError, match="has been replaced"):
            pickle.loads(before)


def test_unpickling_checks_the_file(demo):
    demo.save("model.ngx")
    content = pickle.dumps(ngramx.load("model.ngx"))
    write("other.ngx", flipped(saved(demo), 8 * 5000)).replace("model.ngx")
    with pytest.raises(ngramx.ModelError, match="checksum"):
        pickle.loads(content)


POOL = """
import multiprocessing, os, sys
import ngramx

TEXTS = ["download without registration", "how to tie a tie"] * 2000

def work(model):
    file = os.fstat(model._descriptor())
    score = model.score_batch(TEXTS, threads=2).sum()
    return (file.st_dev, file.st_ino), score, model.fill("how * *")

def make(text):
    return ngramx.train([text])

if __name__ == "__main__":
    ngramx.demo().save("model.ngx")
    ngramx.demo().to_arpa("model.arpa")
    models = [ngramx.demo(), ngramx.load("model.ngx"), ngramx.load("model.arpa")]
    expected = [work(model) for model in models]
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        assert pool.map(work, models * 3, chunksize=1) == expected * 3
        assert [model.vocab[3] for model in pool.map(make, "ab")] == ["a", "b"]
    print("shared")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs fork and descriptors")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_map_the_same_file_after_threads_were_used(method):
    done = script(write("pool.py", POOL), method)
    assert done.stdout == "shared\n"


def test_many_threads_can_ask_anything_at_once():
    def ask(model, word):
        calls = [
            model.predict(word),
            model.complete(word),
            model.fill(f"* * {ngramx.escape(word)}"),
        ]
        return [*calls, model.sample(3, seed=1, prefix=word), model.distribution(word).tolist()]

    shared, alone = ngramx.demo(), ngramx.demo()
    words = alone.vocab[3:150]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda word: ask(shared, word), words)) == [
            ask(alone, w) for w in words
        ]
