"""The commands in the manual run as written, on small files of the names that they use."""

import gzip
import lzma
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import ngramx
import pytest
from running import PAGES, ROOT, fenced, posix_only, write

pytestmark = posix_only

# They set up the environment that the tests run in.
INSTALLING = ("pip ", "python3 dev.py ", "sh benches/build_kenlm.sh ")
KENLM = ROOT / ".venv" / "kenlm"
# Seconds. Some commands are whole benchmarks.
PATIENCE = 600

WORDS = "paris rome texas tx california cat dog"
TEXTS = "SOURCE OTHER TRAIN LOG text queries.txt tolstoy.txt train.txt"
FOLDERS = "logs july june monday tuesday"
HELD_OUT = "TEST candidates.txt held-out.txt test.txt"
TREEBANK = "1\tTook\ttake\tVERB\tVBD\t_\t0\troot\t_\t_\n2\tit\tit\tPRON\tPRP\t_\t1\tobj\t_\t_\n"


def commands(page):
    """Each line of a shell block, and each command with arguments in the prose, in order."""
    text = page.read_text(encoding="utf-8")
    found = list(enumerate(fenced(text, "sh").split("\n")))
    for span in re.finditer(r"`((?:ngramx\s+[a-z]+|python\s+benches\S+)\s[^`]+)`", text):
        found.append((text.count("\n", 0, span.start()), " ".join(span[1].split())))
    return [line for _, line in sorted(found) if line and not line.startswith(INSTALLING)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    rows = (Path(ngramx.__file__).parent / "sample" / "queries.tsv").read_text(encoding="utf-8")
    lines = [row.partition("\t")[0] + "\n" for row in rows.splitlines()]
    lines += [f"{word} {other}\n" for word in WORDS.split() for other in ("news", "pictures") * 5]
    log, few = "".join(lines * 10), "".join(lines[::20])
    for name in [*TEXTS.split(), *(f"{it}/log.txt" for it in FOLDERS.split())]:
        write(folder / name, log)
    for name in HELD_OUT.split():
        write(folder / name, few)
    write(folder / "toy.txt", "mary ran\njohn ran\n")
    write(folder / "pairs.tsv", "said\tclause\t30\ntook\tobject\t25\n")
    write(folder / "candidates.gz", gzip.compress(few.encode()))
    write(folder / "log.txt.gz", gzip.compress(log.encode()))
    write(folder / "treebank.conllu.xz", lzma.compress(TREEBANK.encode()))
    ngramx.train(folder / "text", output=folder / "queries.ngx").to_arpa(folder / "model.arpa")
    ngramx.train(folder / "text", generalize=["classes"], output=folder / "model.ngx")
    (folder / "benches").symlink_to(ROOT / "benches")
    return folder


def run(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        input=b"download without registration\n",
        capture_output=True,
        env={**os.environ, "PATH": path},
        timeout=PATIENCE,
    )


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_page(page, files):
    lines = commands(page)
    if any("--kenlm" in it for it in lines):
        pytest.importorskip("kenlm", reason="`dev.py test` builds KenLM, given CMake and Boost")
        Path("kenlm-0.3").symlink_to(KENLM)
    shutil.copytree(files, ".", symlinks=True, dirs_exist_ok=True)
    for line in lines:
        done = run(line)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()[-2000:]}"


def test_commands_are_found_in_blocks_and_in_prose_and_a_wrong_one_fails():
    page = write(
        "page.md", "Run `ngramx\ndemo -k 1` or `ngramx demo`.\n```sh\nngramx no | cat\n```\n"
    )
    assert commands(page) == ["ngramx demo -k 1", "ngramx no | cat"]
    assert [run(line).returncode for line in commands(page)] == [0, 2]
