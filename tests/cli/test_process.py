"""The command as a whole: its list of commands, its pipes, its terminal and its signals."""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest

from oddsmith.games._catalog import GAMES

COMMAND = [sys.executable, "-m", "oddsmith"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals and signals")


def test_version(run):
    assert run("--version").out == f"oddsmith {version('oddsmith')}\n"


@pytest.mark.parametrize(
    "command", ["odds", "solve", "simulate", "trace", "games", "review", "play"]
)
def test_every_command_has_help(run, command):
    assert f"  {command} " in run("--help").out
    assert f"oddsmith {command}" in run(f"{command} --help").out


def test_a_usage_error_exits_with_2(run):
    assert "--json" in run("odds cards --jsn", code=2).err


def test_games_lists_commands_that_run(run):
    listed = run("games --json").json
    assert [entry["game"] for entry in listed] == list(GAMES)
    lines = [line for line in run("games").out.splitlines() if line.startswith("oddsmith ")]
    assert "oddsmith solve memory_solo pairs=10" in lines
    for line, entry in zip(lines, listed, strict=True):
        answer = run(line.removeprefix("oddsmith"), "--mean", "--json").json
        assert answer["params"] == entry["defaults"]


def test_nothing_heavy_is_imported_for_an_exact_answer():
    command = [sys.executable, "-X", "importtime", "-m", "oddsmith", "odds", "amnesia"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "matplotlib", "scipy.stats", "fastapi", "distributed"}


def test_csv_is_utf8_whatever_the_locale(folder):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    command = [*COMMAND, "odds", "g.py:pick", r"among=['A\u2660','\xe9']", "--csv"]
    written = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert written.decode("utf-8").splitlines()[1:] == ["A♠,0.5,1/2", "é,0.5,1/2"]


def test_output_to_an_ascii_stream(folder):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    command = [*COMMAND, "odds", "g.py:pick", r"among=['\u732b']"]
    ran = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert rb"\u732b" in ran.stdout and b"####" in ran.stdout


@posix
@pytest.mark.parametrize("options", [[], ["--json"], ["--csv"]])
def test_a_broken_pipe_ends_quietly_and_the_files_are_still_written(folder, options):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "odds", "g.py:dice", "--graph", "g.dot", *options]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (1, b"")
    assert (folder / "g.dot").exists()


@posix
def test_a_terminal_shows_progress_and_ctrl_c_restores_it(folder):
    (folder / "endless.py").write_text(
        "def walk(rng):\n"
        "    at = 1\n"
        "    while at:\n"
        "        at += rng.choice([-1, 1, 1])\n"
        "    return True\n"
    )
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [*COMMAND, "odds", "endless.py", "--max-states", "100000000"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        # A test run in the background would otherwise hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        seen = b""
        while b"0:0" not in seen and select.select([ours], [], [], 60)[0]:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
        while select.select([ours], [], [], 0.1)[0]:
            seen += os.read(ours, 4096)
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert (process.returncode, out) == (130, b""), seen.decode()
    assert b"0:0" in seen and b"Traceback" not in seen
    assert seen.rfind(b"\x1b[?25h") > seen.rfind(b"\x1b[?25l"), "the cursor is shown again"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        ran = subprocess.run([*COMMAND, "games"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode == 1
    assert ran.stderr.count("\n") == 1 and "No space left" in ran.stderr


def test_ctrl_c_that_an_import_disguises_is_still_ctrl_c(run, monkeypatch):
    def importing(*args, **options):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        raise ImportError("the extension failed to initialise")

    monkeypatch.setattr("oddsmith.odds", importing)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert run("odds cards", code=130).err == ""
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_game_may_have_the_name_of_a_standard_module(tmp_path):
    (tmp_path / "csv.py").write_text("def game(rng):\n    return rng.randrange(3)\n")
    command = [sys.executable, "-m", "oddsmith", "odds", "csv.py", "--csv", "--mean"]
    assert "mean" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_showing_progress_draws_no_random_number():
    """The engine would take it for a draw that the rules had hidden, and search again."""
    script = """if True:
        import io, random, sys, time
        from oddsmith._cli import terminal

        class Screen(io.StringIO):
            def isatty(self):
                return True

        sys.stderr, terminal.QUIET_SECONDS = Screen(), 0.2
        with terminal.progress():
            before = random.getstate()
            while "Working" not in sys.stderr.getvalue():
                time.sleep(0.01)
        print(random.getstate() == before)
    """
    command, settings = [sys.executable, "-c", script], os.environ | {"TERM": "xterm"}
    assert subprocess.check_output(command, text=True, env=settings, timeout=60) == "True\n"
