"""At and past each limit, under a cap on memory and processor time."""

import sys

import pytest
from running import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import io, resource, sys, ngramx
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
MIB, model = 1 << 20, ngramx.demo(generalize=["classes"] * ("general" in sys.argv[1]))
general = model

class Endless(io.RawIOBase):
    def read(self, size):
        return b"a" * size

try:
    eval(sys.argv[1])
    print("done")
except ngramx.Error as error:
    print(type(error).__name__, error)
"""


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ("ngramx.train(['a b ' * (MIB // 4 - 8)], order=32)", "done"),
        ("ngramx.train(['a' * (MIB - 32)]).complete('a')[0].text", "done"),
        ("ngramx.train(['a b ' * (MIB // 4 - 8), 'a'], generalize=['classes', 'skips'])", "done"),
        ("ngramx.train(Endless())", "1 MiB"),
        ("ngramx.train(['a' * (MIB + 1)])", "1 MiB"),
        ("ngramx.train(['a'], order=33)", "from 1 to 32"),
        ("model.score('a ' * (MIB // 2))", "done"),
        ("model.score('a ' * MIB)", "1 MiB"),
        ("model.fill('a ' * (MIB // 2 - 1) + '*', 2**63)", "done"),
        ("general.fill('a ' * (MIB // 2 - 1) + '*')", "done"),
        ("general.fill('a ' * (MIB // 2 - 1) + '*', 2**63)", "LimitError"),
        ("general.predict('a', 2**63), general.reorder('a b c', 2**63)", "done"),
        ("model.fill('*', 2**64)", "OptionError"),
        ("model.fill('a ' * MIB + '*')", "1 MiB"),
        ("model.fill('* a ' * 17)", "16 words at most"),
        ("model.fill('*{0,1} a ' * 9)", "256 ways"),
        ("model.fill('|'.join(['a*'] * 65))", "64 shapes"),
        ("model.fill('* * * *', 10**6 + 1)", "k can be 1000000"),
        ("model.complete('', 10**6 + 1)", "k can be 1000000"),
        ("general.complete('a', 10**6 + 1)", "not 1000001"),
        ("model.fill('d* w* r*', 2**63)", "done"),
        ("ngramx.train(['a b', 'b c'], 2, smoothing='mle').complete('a', 2**63)", "done"),
        ("model.fill('* * * * * *', 10**6)", "million steps"),
        ("model.reorder('a ' * 13)", "12 words"),
        ("model.with_concepts({f'c{n}': [] for n in range(1001)})", "1000 concepts"),
    ],
)
def test_a_limit(call, outcome):
    assert outcome in python(CAPPED, call).stdout


@pytest.mark.parametrize("claims", ["1=4000000000", f"1=3\nngram 2={2**60}"])
def test_an_arpa_header_that_claims_huge_counts_allocates_nothing(claims, tmp_path):
    entries = "\\1-grams:\n-1 <unk>\n-1 <s>\n-1 </s>\n\n\\2-grams:\n-1 <s> </s>\n\n\\end\\\n"
    (tmp_path / "m.arpa").write_text(f"\\data\\\nngram {claims}\n\n{entries}")
    assert "promises" in python(CAPPED, "ngramx.load('m.arpa')").stdout
