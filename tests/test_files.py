"""The model file: lossless, checked, and written whole or not at all."""

import random
import sys
import time
from pathlib import Path
from subprocess import PIPE, Popen

import corpora
import ngramx
import pytest
from hypothesis import given
from running import PATIENCE, files, flipped, posix_only, python, saved, write


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    """A small model that still has long lists and a count too large for its cell."""
    path = tmp_path_factory.mktemp("model") / "model.ngx"
    ngramx.train([*corpora.zipf_log(1, 30, 40), ("w0 w1 w2", 2**40)], 3, output=path)
    return path.read_bytes()


@given(corpora.logs, corpora.options(), corpora.probes)
def test_saving_and_loading_changes_nothing(log, options, probe):
    def answers(model):
        tables = [list(model.ngrams(n)) for n in range(1, model.order + 1)]
        return model.info, list(model.vocab), tables, model.explain(probe), model.fill(probe + " *")

    model = ngramx.train(log, **options)
    model.save("model.ngx")
    for lazy in False, True:
        loaded = ngramx.load("model.ngx", lazy=lazy)
        assert answers(loaded) == answers(model)
        assert saved(loaded) == Path("model.ngx").read_bytes()


def test_output_is_the_file_that_save_writes():
    model = ngramx.train(["a b", "c"], output="model.ngx")
    assert Path("model.ngx").read_bytes() == saved(ngramx.train(["a b", "c"]))
    assert model.info["bytes"] == Path("model.ngx").stat().st_size
    assert files() == ["model.ngx"]


@pytest.mark.parametrize("lazy", [False, True])
def test_every_truncation_is_refused(content, lazy):
    with write("model.ngx", content + b"\0").open("r+b") as file:
        for size in [len(content) + 1, *reversed(range(len(content)))]:
            file.truncate(size)
            with pytest.raises(ngramx.ModelError, match=r"model\.ngx: "):
                ngramx.load("model.ngx", lazy=lazy)


def test_a_flipped_bit_in_any_byte_is_refused(content):
    rng = random.Random(1)
    with write("model.ngx", content).open("r+b", buffering=0) as file:
        for byte in range(len(content)):
            file.seek(0)
            file.write(flipped(content, 8 * byte + rng.randrange(8)))
            with pytest.raises(ngramx.ModelError, match=r"model\.ngx: "):
                ngramx.load("model.ngx")


def test_all_of_a_large_file_is_checked():
    content = saved(ngramx.train([f"a {n} b {n % 999} c" for n in range(30_000)]))
    assert len(content) > 5 << 20
    for byte in range(1000, len(content), 1 << 20):
        with pytest.raises(ngramx.ModelError, match="damaged"):
            ngramx.load(write("model.ngx", flipped(content, 8 * byte)))


USE_DAMAGED_FILES = """
import random, ngramx
from pathlib import Path

content, rng, used = Path("model.ngx").read_bytes(), random.Random(1), 0
for trial in range(800):
    print("trial", trial, flush=True)
    damaged = bytearray(content)
    for _ in range(rng.choice([1, 1, 5, 40])):
        at = rng.randrange(16, len(content) - 900) // 4 * 4
        if trial % 2:
            damaged[at + rng.randrange(4)] ^= 1 << rng.randrange(8)
        else:
            # Zero, an empty key, a tiny number, a large one, noise, and a misplaced cell.
            cells = [bytes(4), b"\\xff" * 4, b"\\0\\0\\x80\\x7f", b"\\0\\0\\x80\\xef"]
            damaged[at : at + 4] = rng.choice([*cells, rng.randbytes(4), content[at - 8 : at - 4]])
    path = Path(f"{trial}.ngx")
    path.write_bytes(damaged)
    try:
        model = ngramx.load(path, lazy=True)
        for word in "w0", "w1", "w2", "unseen":
            model.score(f"{word} w0 w1 w2"), model.explain(f"w0 {word}")
            model.fill(f"{word} *", 3), model.fill(f"w0 * {word}", 100), model.fill(f"* {word}")
            model.count(f"w0 {word}"), model.predict(word), model.distribution(word)
            model.sample(2, seed=1, prefix=word, max_words=5), model.reorder(f"w0 w1 {word}")
        if trial % 4 < 2:
            for pattern in "* * w0", "... * w1 *", "w* *1":
                [f.evidence for f in model.fill(pattern, 3, probabilities=True, beam=20)]
            model.complete("w0 w", 3, beam=5)
        list(model.vocab), [list(model.ngrams(n)) for n in (1, 2, 3)]
        if trial % 5 == 0:
            model.to_arpa("model.arpa", threads=1)
        used += 1
    except (ngramx.ModelError, ngramx.LimitError):
        pass
    model = None
    path.unlink()
print(used)
"""


def test_a_damaged_file_loaded_lazily_cannot_crash_or_hang(content):
    write("model.ngx", content)
    done = python(USE_DAMAGED_FILES)
    assert done.stderr == ""
    # Files that were all refused would prove nothing.
    assert int(done.stdout.split()[-1]) > 400


@pytest.mark.parametrize("lazy", [False, True])
def test_a_newer_file_asks_for_an_upgrade(content, lazy):
    path = write("model.ngx", content[:8] + (99).to_bytes(4, "little") + content[12:])
    with pytest.raises(ngramx.ModelError, match=r"model\.ngx: .*version 99 is newer.*upgrade"):
        ngramx.load(path, lazy=lazy)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (b"", "empty"),
        (b"red shoes\n" * 20, "not an ngramx model"),
    ],
)
def test_other_files_are_told_apart(other, cause):
    with pytest.raises(ngramx.ModelError, match=f"other: .*{cause}"):
        ngramx.load(write("other", other))


@pytest.mark.parametrize(
    ("name", "rest"), [("other", b""), ("model.arpa", bytes(101))], ids=["header", "padded"]
)
def test_a_kenlm_binary_says_what_it_is_and_what_to_do(name, rest):
    path = write(name, b"mmap lm http://kheafield.com/code format version 5\n" + rest)
    with pytest.raises(
        ngramx.ModelError, match=f"{name}: .*KenLM binary.*ARPA file that it was built from"
    ):
        ngramx.load(path)


def test_a_missing_model_stays_an_os_error():
    with pytest.raises(FileNotFoundError, match=r"missing\.ngx"):
        ngramx.load("missing.ngx")
    with pytest.raises(IsADirectoryError):
        ngramx.load(".")


@posix_only
@pytest.mark.parametrize("call", ["model.save", "model.to_arpa", "counts.save"])
def test_a_failed_save_leaves_the_old_file(call):
    old = write("old", "precious")
    code = f"""
import resource, ngramx
model, counts = ngramx.demo(), ngramx.count(map(str, range(9999)))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
{call}("old")
"""
    error = python(code, status=1).stderr.splitlines()[-1]
    assert error.startswith("OSError") and "cannot write old" in error
    assert (files(), old.read_text()) == (["old"], "precious")


def test_a_failed_training_leaves_the_old_file():
    old = write("model.ngx", "precious")
    with pytest.raises(ngramx.InputError):
        ngramx.train(["a", 3], output=old)
    assert (files(), old.read_text()) == (["model.ngx"], "precious")


@posix_only
def test_a_model_in_use_survives_the_replacement_of_its_file():
    ngramx.train(["old words"], output="model.ngx")
    old = ngramx.load("model.ngx", lazy=True)
    old.save("model.ngx")
    ngramx.train(["new"], output="model.ngx")
    assert (old.count("old words"), ngramx.load("model.ngx").count("old words")) == (1, 0)


@posix_only
def test_a_model_that_another_process_has_mapped_can_be_saved_over(demo):
    demo.save("model.ngx")
    code = """
import ngramx
model = ngramx.load("model.ngx", lazy=True)
print(flush=True), input()
print(model.fill("download without *")[0].word)
"""
    with Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE) as reader:
        reader.stdout.readline()
        ngramx.train(["tiny"]).save("model.ngx")
        assert reader.communicate(b"\n", PATIENCE)[0] == b"registration\n"


@posix_only
def test_a_save_killed_at_any_moment_leaves_a_whole_file():
    for name, size in ("a.ngx", 10_000), ("b.ngx", 20_000):
        ngramx.train([f"{n} {n % 99} x" for n in range(size)], output=name)
    whole = {Path(name).read_bytes() for name in ("a.ngx", "b.ngx")}
    code = """
import itertools, ngramx
for model in itertools.cycle([ngramx.load("a.ngx"), ngramx.load("b.ngx")]):
    model.save("model.ngx")
    print(flush=True)
"""
    for moment in range(16):
        with Popen([sys.executable, "-c", code], stdout=PIPE) as saver:
            saver.stdout.readline()
            time.sleep(moment / 800)
            saver.kill()
        assert Path("model.ngx").read_bytes() in whole


@posix_only
def test_a_read_only_folder_is_named_and_its_models_still_open(demo):
    Path("models").mkdir()
    demo.save("models/old.ngx")
    Path("models").chmod(0o555)
    Path().chmod(0o755)
    code = """
import logging, os, ngramx
model = ngramx.load("models/old.ngx")
if os.getuid() == 0:
    os.setuid(65534)
assert ngramx.load("models/old.ngx").info == model.info
model.save("models/old.ngx")
"""
    error = python(code, status=1).stderr.splitlines()[-1]
    Path("models").chmod(0o755)
    assert error.startswith("PermissionError") and "cannot write models/old.ngx" in error
    assert files() == ["models/old.ngx"]


@posix_only
def test_saving_through_a_link_keeps_the_link(demo):
    Path("link").symlink_to(write("target", "old"))
    demo.save("link")
    assert Path("link").is_symlink()
    assert ngramx.load("target").info == demo.info
