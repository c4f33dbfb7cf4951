"""Runs the product as a user would, and reads what it wrote."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import ngramx
import pytest

# Seconds. It only stops a hang: no test is about speed.
PATIENCE = 60
NGRAMX = [sys.executable, "-m", "ngramx"]

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and limits")


def command(*arguments, stdin="", status=0):
    return _run([*NGRAMX, *arguments], stdin, status)


def python(code, *arguments, stdin="", status=0):
    return _run([sys.executable, "-c", code, *arguments], stdin, status)


def script(path, *arguments, status=0):
    return _run([sys.executable, path, *arguments], "", status)


@contextmanager
def started(*arguments, **options):
    """A command that runs beside the test, and never outlives it. The options are Popen's."""
    with subprocess.Popen([*NGRAMX, *arguments], **options) as child:
        try:
            yield child
        finally:
            child.kill()


def _run(arguments, stdin, status):
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        list(map(str, arguments)), input=stdin, capture_output=True, timeout=PATIENCE
    )
    # Text mode would hide a stray carriage return.
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout[-500:] + done.stderr
    return done


def fenced(markdown, language):
    """A page's blocks in one language. Blank lines stand for the rest, to keep the line numbers."""
    kept, is_wanted = [], False
    for line in markdown.split("\n"):
        if is_fence := re.match(r"\s*```(\w*)", line):
            is_wanted = is_fence[1] == language
        kept.append(line if is_wanted and not is_fence else "")
    return "\n".join(kept)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def saved(model):
    """The bytes of the file of a model, or of counts."""
    path = Path("saved.tmp")
    model.save(path)
    content = path.read_bytes()
    path.unlink()
    return content


def files(folder="."):
    """Every file under a folder, hidden ones too."""
    return sorted(path.as_posix() for path in Path(folder).rglob("*") if path.is_file())


def read_arpa(model):
    """Checks the layout that other tools depend on, and returns each n-gram's numbers."""
    model.to_arpa("model.arpa")
    header, *sections, end = Path("model.arpa").read_bytes().decode().split("\n\n")
    sizes = model.info["ngrams"]
    assert header.split("\n") == ["\\data\\", *(f"ngram {n}={s}" for n, s in enumerate(sizes, 1))]
    assert (len(sections), end) == (model.order, "\\end\\\n")
    entries = {}
    for n, section in enumerate(sections, 1):
        title, *lines = section.split("\n")
        assert (title, len(lines)) == (f"\\{n}-grams:", sizes[n - 1])
        for line in lines:
            score, words, *backoff = line.split("\t")
            assert (len(words.split(" ")), len(backoff)) == (n, int(n < model.order))
            entries[tuple(words.split(" "))] = [float(score), *map(float, backoff)]
    return entries


def read(source, **options):
    """The queries that a source gives, with their counts."""
    return dict(ngramx.count(source, **options))


def skipped(made):
    """Why a model or counts left lines out, and how many."""
    return {why: lines for why, lines in made.info["skipped"].items() if lines}


def flipped(content, bit):
    damaged = bytearray(content)
    damaged[bit // 8] ^= 1 << bit % 8
    return damaged
