"""The settings and files of one comparison."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from corpus import write_plain
from measure import Command
from options import Size


def _find(name: str, folder: Path | None) -> str:
    return shutil.which(name, path=folder) or sys.exit(
        f"{name} is not in {folder or 'PATH'}: run benches/build_kenlm.sh, then pass --kenlm"
    )


def lmplz(program: str | Path, order: int, memory: str, folder: Path) -> Command:
    """It reads text and writes ARPA."""
    return [program, "-o", order, "-S", memory, "-T", f"{folder}/", "--discount_fallback"]


class Workspace:
    """Finds KenLM's programs and writes both corpora as plain text in `folder`."""

    def __init__(self, options: Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self._lmplz = _find("lmplz", options.kenlm)
        self.build_binary = _find("build_binary", options.kenlm)
        self.query = _find("query", options.kenlm)
        self.kenlm_benchmark = _find("kenlm_benchmark", options.kenlm)

        self.train = folder / "bench-train.txt"
        self.test = folder / "bench-test.txt"
        digest = write_plain(options.train, self.train)
        write_plain(options.test, self.test)

        self.model = folder / "bench-model.ngx"
        # Named by text and order, so that a reused folder never supplies another corpus's model.
        self.probing = folder / f"kenlm-{digest}-order{options.order}.probing"
        self.kenlm_counts = self.probing.with_suffix(".json")
        self.scratch = folder / "bench-scratch"

    def lmplz(self, memory: Size) -> Command:
        return lmplz(self._lmplz, self.options.order, memory.for_lmplz, self.folder)
