"""The command line, on a terminal."""

import os
import re
import select
import struct
import subprocess
import time
from contextlib import contextmanager

import ngramx
import pytest
from running import PATIENCE, started, write

fcntl = pytest.importorskip("fcntl")
termios = pytest.importorskip("termios")


@contextmanager
def on_terminal(*arguments, is_typed=False):
    screen, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "PYTHONUTF8": "1"}
    streams = {"stdin": device if is_typed else subprocess.PIPE, "stdout": device, "stderr": device}
    with started(*arguments, env=environment, bufsize=0, **streams) as child:
        os.close(device)
        try:
            yield child, screen
        finally:
            os.close(screen)


def read_to_end(screen):
    shown = b""
    while select.select([screen], [], [], PATIENCE)[0]:
        try:
            part = os.read(screen, 1 << 16)
        except OSError:
            # Linux's way to say that the other side has closed.
            break
        if not part:
            break
        shown += part
    return shown.decode()


def shown_by(*arguments):
    """The lines on the screen, without their colours."""
    with on_terminal(*arguments) as (child, screen):
        text = read_to_end(screen)
        assert child.wait(PATIENCE) == 0, text
    return re.sub("\x1b\\[[0-9;]*m", "", text).splitlines()


def test_fills_are_a_table():
    lines = shown_by("demo", "[download without *]")
    header = next(line for line in lines if "log10 P" in line)
    best = next(line for line in lines if "registration" in line)
    assert lines[0] == "[download without *]"
    assert best.index("download without registration") == header.index("query")


def test_info_is_a_table_unless_json_is_asked_for():
    ngramx.train(["a"], output="model.ngx")
    cells = [line.split() for line in shown_by("info", "model.ngx")]
    assert ["field", "value"] in cells and ["order", "5"] in cells
    [line] = shown_by("info", "model.ngx", "--json")
    assert '"order": 5' in line


@pytest.mark.parametrize("arguments", [["fill", "*"], ["score", "log.txt"]], ids=str)
def test_queries_cannot_control_the_terminal(arguments):
    ngramx.train(write("log.txt", "[bold]x \x1b]0;title\x07\n"), output="model.ngx")
    text = "".join(shown_by(arguments[0], "model.ngx", arguments[1]))
    assert "[bold]x" in text and "title" in text
    assert "\x1b" not in text and "\x07" not in text


def test_long_work_shows_its_stage_and_rate():
    with on_terminal("train", "-o", "model.ngx") as (child, screen):
        shown, deadline = b"", time.monotonic() + PATIENCE
        # A slow writer makes the work long on any machine.
        while not re.search(rb"reading.*\dk?B/s", shown):
            assert time.monotonic() < deadline, shown
            child.stdin.write(b"red shoes\n" * 100)
            if select.select([screen], [], [], 0.05)[0]:
                shown += os.read(screen, 1 << 16)
        child.stdin.close()
        assert "1 distinct" in read_to_end(screen)
        assert child.wait(PATIENCE) == 0


def test_a_pipe_gets_no_progress():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started("train", "-o", "model.ngx", bufsize=0, **pipes) as child:
        # Slow enough that a terminal would have been shown progress.
        for _ in range(8):
            child.stdin.write(b"red shoes\n" * 10_000)
            time.sleep(0.2)
        _, errors = child.communicate(timeout=PATIENCE)
    assert errors.startswith(b"model.ngx: 80,000 queries") and b"\r" not in errors


def test_fill_on_a_terminal_is_a_prompt_with_history(demo):
    pytest.importorskip("readline")
    demo.save("demo.ngx")

    def answer(screen, keys):
        os.write(screen, keys)
        shown = b""
        while not shown.endswith(b"> "):
            assert select.select([screen], [], [], PATIENCE)[0], shown
            shown += os.read(screen, 1 << 16)
        return shown.decode()

    with on_terminal("fill", "demo.ngx", is_typed=True) as (child, screen):
        assert "Ctrl-D" in answer(screen, b"")
        assert "download without registration" in answer(screen, b"download without *\n")
        assert "position 2" in answer(screen, b"a [ *\n")
        assert "download without registration" in answer(screen, b"\x1b[A\x1b[A\n")
        os.write(screen, b"\x04")
        assert child.wait(PATIENCE) == 0
