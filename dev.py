"""Sets up `.venv` and runs one job. It needs only Python and Rust.

python3 dev.py demo [PATTERN...]   install, and fill patterns from the sample log
python3 dev.py test                run the Rust and Python tests
python3 dev.py lint                run rustfmt, clippy, ruff and mypy
python3 dev.py wheel               build a wheel, and try it
python3 dev.py try PACKAGE         install into a new environment, and run the main job there.
                                   PACKAGE is what pip takes, or a folder with one built package
python3 dev.py fuzz [SECONDS]      fuzz each reader for this long (600). It needs cargo-fuzz
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = str(ROOT / ".venv" / INTERPRETER)
QUIETLY = ["--quiet", "--disable-pip-version-check"]
PIP = [PYTHON, "-m", "pip", "install", *QUIETLY]

MAIN_JOB = """
import pathlib, subprocess, sys, ngramx
pathlib.Path("log.csv").write_text("Query,Count\\ndownload without ads,9\\ndownload without sms,2")
ngramx.train("log.csv", generalize=True).save("log.ngx")
assert ngramx.load("log.ngx").fill("download without *")[0].word == "ads"
subprocess.run([pathlib.Path(sys.executable).with_name("ngramx"), "demo", "-k", "1"], check=True)
try:
    ngramx.train("log.csv", language="ru")
    sys.exit("an extra was installed")
except ngramx.MissingExtraError as error:
    assert "ngramx[ru]" in str(error)
"""


def succeeds(*command: str, folder: Path = ROOT, python: str = PYTHON) -> bool:
    environment = {**os.environ, "PYO3_PYTHON": python, "PYTHON": python}
    return subprocess.run(command, cwd=folder, env=environment, check=False).returncode == 0


def run(*command: str, folder: Path = ROOT, python: str = PYTHON) -> None:
    if not succeeds(*command, folder=folder, python=python):
        sys.exit(f"failed: {' '.join(command)}")


def install(extras: str = "") -> None:
    if not Path(PYTHON).exists():
        venv.create(ROOT / ".venv", with_pip=True)
    print("Building ngramx into .venv. The first build takes a few minutes.", file=sys.stderr)
    run(*PIP, "--editable", "." + extras)


def demo(*patterns: str) -> None:
    install()
    run(PYTHON, "-m", "ngramx", "demo", *patterns)


def has_kenlm() -> bool:
    folder = ROOT / ".venv" / "kenlm"
    if (folder / "build" / "lib" / "kenlm.so").exists():
        return True
    return bool(shutil.which("sh")) and succeeds("sh", "benches/build_kenlm.sh", str(folder))


def test(*options: str) -> None:
    install("[dev]")
    # It pins an old NumPy that it does not need.
    run(*PIP, "--no-deps", "pyctcdecode==0.5.0", "pygtrie")
    if not has_kenlm():
        print("KenLM could not be built, so the tests beside it will skip.", file=sys.stderr)
    run("cargo", "test", "--locked", "--package", "ngramx", "--package", "ngramx-fuzz")
    run(PYTHON, "-m", "pytest", "-rs", "--numprocesses=2", "--dist=worksteal", *options)
    run(PYTHON, "-m", "pytest", "--quiet", "--benchmark-disable", "benches")


def lint() -> None:
    install("[dev]")
    run("cargo", "fmt", "--check")
    everything = ["--workspace", "--all-targets", "--all-features"]
    run("cargo", "clippy", "--locked", *everything, "--", "-D", "warnings")
    run(PYTHON, "-m", "ruff", "format", "--check")
    run(PYTHON, "-m", "ruff", "check")
    run(PYTHON, "-m", "mypy")


def try_package(package: str) -> None:
    path = Path(package).resolve()
    if path.is_dir() and not (path / "pyproject.toml").exists():
        [path] = path.glob("ngramx-*")
    with TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "env", with_pip=True)
        python, wanted = str(folder / "env" / INTERPRETER), str(path) if path.exists() else package
        run(python, "-m", "pip", "install", *QUIETLY, wanted, folder=folder, python=python)
        run(python, "-I", "-c", MAIN_JOB, folder=folder)


def wheel() -> None:
    install()
    with TemporaryDirectory() as folder:
        run(PYTHON, "-m", "pip", "wheel", *QUIETLY, "--no-deps", "--wheel-dir", folder, ".")
        try_package(folder)


def fuzz(seconds: str = "600") -> None:
    corpus, findings = ROOT / "target" / "corpus", ROOT / "rust" / "fuzz" / "findings"
    run("cargo", "run", "--package", "ngramx-fuzz", "--example", "seeds", str(corpus))
    # The readers have no unsafe code for a sanitizer to watch, and one would need nightly Rust.
    flags = ["--fuzz-dir", str(findings.parent), "--features", "fuzz", "--sanitizer", "none"]
    for name in "arpa", "model", "pattern":
        limits = [f"-max_total_time={seconds}", "-timeout=20"]
        limits.append(f"-artifact_prefix={findings / name}-")
        run("cargo", "fuzz", "run", *flags, name, str(corpus / name), "--", *limits)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["demo", *patterns]:
            demo(*patterns)
        case ["test", *options]:
            test(*options)
        case ["lint"]:
            lint()
        case ["wheel"]:
            wheel()
        case ["try", package]:
            try_package(package)
        case ["fuzz", *seconds] if len(seconds) < 2:
            fuzz(*seconds)
        case _:
            sys.exit(__doc__)
