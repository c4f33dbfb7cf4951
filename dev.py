"""Sets up `.venv` and runs one job. It needs only Python and Rust.

python3 dev.py demo [PATTERN...]   install, and fill patterns from the sample log
python3 dev.py test                run the Rust and Python tests
python3 dev.py lint                run rustfmt, clippy, ruff and mypy
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = str(ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PIP = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def succeeds(*command: str) -> bool:
    environment = {**os.environ, "PYO3_PYTHON": PYTHON}
    return subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode == 0


def run(*command: str) -> None:
    if not succeeds(*command):
        sys.exit(f"failed: {' '.join(command)}")


def install(extras: str = "") -> None:
    if not Path(PYTHON).exists():
        venv.create(ROOT / ".venv", with_pip=True)
    print("Building ngramx into .venv. The first build takes a few minutes.", file=sys.stderr)
    run(*PIP, "--editable", "." + extras)


def demo(*patterns: str) -> None:
    install()
    run(PYTHON, "-m", "ngramx", "demo", *patterns)


def test(*options: str) -> None:
    install("[dev]")
    # It pins an old NumPy that it does not need.
    run(*PIP, "--no-deps", "pyctcdecode==0.5.0", "pygtrie")
    if not succeeds(*PIP, "kenlm==0.3.0"):
        print("KenLM needs a C++ compiler, so the tests beside it will skip.", file=sys.stderr)
    run("cargo", "test", "--locked", "--package", "ngramx")
    run(PYTHON, "-m", "pytest", "-rs", *options)
    run(PYTHON, "-m", "pytest", "--quiet", "--benchmark-disable", "benches")


def lint() -> None:
    install("[dev]")
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings")
    run(PYTHON, "-m", "ruff", "format", "--check")
    run(PYTHON, "-m", "ruff", "check")
    run(PYTHON, "-m", "mypy")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["demo", *patterns]:
            demo(*patterns)
        case ["test", *options]:
            test(*options)
        case ["lint"]:
            lint()
        case _:
            sys.exit(__doc__)
