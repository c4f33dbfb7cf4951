"""A memory budget changes nothing but the memory, and no failure leaves files behind."""

import filecmp
import json
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import ngramx
import pytest
from running import PATIENCE, files, python, started

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BUDGET = 32_000_000
LINES = 500_000

# Prints the peak memory before and after a call, and how much the call spilled.
MEASURE = """
import json, logging, re, sys, ngramx
from pathlib import Path

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024

spilled, handler, logger = [], logging.Handler(), logging.getLogger("ngramx")
handler.emit = lambda record: spilled.append(record.temp_bytes)
logger.addHandler(handler)
logger.setLevel(logging.DEBUG)
bare = peak()
getattr(ngramx, sys.argv[1])(sys.argv[2], **json.loads(sys.argv[3]))
print(peak() - bare, max(spilled))
"""


def measure(call, source, stdin="", **options):
    output = python(MEASURE, call, source, json.dumps(options), stdin=stdin).stdout
    return map(int, output.split())


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("logs"), random.Random(1)
    words = rng.choices(
        [f"word{n}" for n in range(20_000)], [1 / n for n in range(1, 20_001)], k=LINES + 9
    )
    phrases = [" ".join(words[n : n + 2 + n % 6]) for n in range(LINES)]
    shapes = {
        "ordinary": phrases + phrases[: LINES // 10] * 3,
        "distinct": (f"{p} a{n % 1000} b{n // 1000}" for n, p in enumerate(phrases)),
        "one start": (f"how to {phrase}" for phrase in phrases),
        "many words": (f"common rare{n}a rare{n}b rare{n}c" for n in range(LINES)),
    }
    for name, lines in shapes.items():
        (folder / name).write_text("\n".join(lines))
    yield folder
    for name in shapes:
        (folder / name).unlink()


@pytest.fixture(autouse=True)
def _no_large_files_are_kept(tmp_path):
    yield
    for path in tmp_path.glob("*.ng[xc]"):
        path.unlink()


@pytest.mark.parametrize(
    ("shape", "threads", "options"),
    [
        ("ordinary", 1, {}),
        ("ordinary", 64, {"prune": [0, 0, 1], "weights": "log", "max_vocab": 5000}),
        ("distinct", 2, {}),
        ("one start", 2, {}),
        ("ordinary", 2, {"smoothing": "witten-bell", "tokenizer": "words"}),
        ("ordinary", 2, {"smoothing": "stupid-backoff"}),
        ("ordinary", 2, {"smoothing": "mle", "tokenizer": "chars"}),
    ],
    ids=str,
)
def test_the_budget_holds_and_does_not_change_the_file(logs, shape, threads, options):
    source = logs / shape
    _, spilled = measure("train", source, memory="4GB", output="free.ngx", **options)
    assert spilled == 0
    memory, spilled = measure(
        "train", source, memory="32MB", threads=threads, output="tight.ngx", **options
    )
    assert spilled > 0
    assert filecmp.cmp("free.ngx", "tight.ngx", shallow=False)
    assert files() == ["free.ngx", "tight.ngx"]
    assert memory <= 1.1 * BUDGET


def test_generalising_keeps_to_the_budget(logs):
    memory, _ = measure("train", logs / "distinct", generalize=True, memory="256MB", output="m.ngx")
    assert memory <= 256_000_000


def test_the_budget_holds_for_a_pipe_and_without_an_output(logs):
    text = (logs / "distinct").read_bytes()
    memory, spilled = measure("train", "-", text, order=3, memory="32MB", temp_dir=".")
    assert spilled > 0
    assert memory <= 1.1 * BUDGET
    assert files() == []


def test_counting_keeps_to_the_budget(logs):
    memory, spilled = measure("count", logs / "distinct", memory="32MB", output="tight.ngc")
    assert spilled > 0
    assert memory <= 1.1 * BUDGET
    lines = (logs / "distinct").read_text().split("\n")
    assert dict(ngramx.Counts.load("tight.ngc")) == dict.fromkeys(lines, 1)


def test_memory_follows_the_data_and_not_the_budget():
    memory, _ = measure("train", "-", "a tiny log", memory="64GB")
    assert memory < BUDGET


def test_a_vocabulary_too_large_names_a_max_vocab_that_works(logs):
    source = logs / "many words"
    with pytest.raises(ngramx.BudgetError, match="max_vocab") as caught:
        ngramx.train(source, 2, memory="32MB", output="tight.ngx")
    assert files() == []
    advice = int(re.search(r"max_vocab to (\d+)", str(caught.value))[1])
    options = {"order": 2, "max_vocab": advice}
    memory, _ = measure("train", source, memory="32MB", output="tight.ngx", **options)
    assert len(ngramx.train(source, output="free.ngx", **options).vocab) == advice + 3
    assert filecmp.cmp("free.ngx", "tight.ngx", shallow=False)
    assert memory <= 1.1 * BUDGET


def training(source):
    Path("spill").mkdir()
    Path("out").mkdir()
    flags = ["--memory", "32MB", "--temp-dir", "spill", "-o", "out/model.ngx"]
    return started("train", source, *flags, stdin=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_until_it_writes(child, folder):
    """Its files have no names yet, so only its descriptors show them."""
    folder, deadline = Path(folder).resolve(), time.monotonic() + PATIENCE
    while child.poll() is None and time.monotonic() < deadline:
        for descriptor in Path(f"/proc/{child.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                if descriptor.readlink().parent == folder and descriptor.stat().st_size:
                    return
        time.sleep(0.002)
    pytest.fail(f"training was never seen writing in {folder}")


@pytest.mark.parametrize("folder", ["spill", "out"])
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signal_leaves_no_files(logs, folder, name, status):
    with training(logs / "distinct") as child:
        wait_until_it_writes(child, folder)
        child.send_signal(getattr(signal, name))
        assert (child.wait(PATIENCE), child.stderr.read()) == (status, b"")
    assert files() == []


def test_ctrl_c_stops_a_wait_for_input():
    with training("-") as child:
        # More than a pipe holds, so training has begun when this returns.
        child.stdin.write(b"a query\n" * 200_000)
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert (child.wait(PATIENCE), child.stderr.read()) == (130, b"")
    assert files() == []


@pytest.mark.parametrize(("memory", "folder"), [("32MB", "scratch"), ("4GB", "models")])
def test_a_failed_write_names_the_folder(logs, memory, folder):
    Path("scratch").mkdir()
    Path("models").mkdir()
    code = """
import resource, sys, ngramx
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
ngramx.train(sys.argv[1], 3, memory=sys.argv[2], temp_dir="scratch", output="models/model.ngx")
"""
    error = python(code, logs / "ordinary", memory, status=1).stderr.splitlines()[-1]
    assert re.match(f"OSError: .*cannot write.* {folder}", error)
    assert files() == []
