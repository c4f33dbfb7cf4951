"""Runs the product as a user would, and reads what it wrote."""

import subprocess
import sys
from pathlib import Path

# Seconds. It only stops a hang: no test is about speed.
PATIENCE = 60
NGRAMX = [sys.executable, "-m", "ngramx"]


def command(*arguments, stdin="", status=0):
    return _run([*NGRAMX, *arguments], stdin, status)


def python(code, *arguments, stdin="", status=0):
    return _run([sys.executable, "-c", code, *arguments], stdin, status)


def script(path, *arguments):
    return _run([sys.executable, path, *arguments], "", 0)


def _run(arguments, stdin, status):
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        list(map(str, arguments)), input=stdin, capture_output=True, timeout=PATIENCE
    )
    # Text mode would hide a stray carriage return.
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout[-500:] + done.stderr
    return done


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
