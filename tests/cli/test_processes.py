"""What only a real process shows: terminals, signals and pipes."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support.graphs import line, set_
from support.waiting import until

PACK_THEN_CHARGE = line(pack="shop.pack", charge="shop.charge")


def read_screen(terminal, until_it_shows=None):
    seen = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(terminal, 4096):
            seen += chunk
            if until_it_shows and re.search(until_it_shows.encode(), seen):
                break
    return seen.decode(errors="replace")


def test_a_terminal_shows_progress_live_and_then_a_command_that_can_be_copied(spawn, save, shop):
    Path("reply-is-lost").touch()
    terminal, its_end = pty.openpty()
    env = {"TERM": "xterm", "COLUMNS": "80"}
    process = spawn("run", save(PACK_THEN_CHARGE), env=env, stdout=its_end, stderr=its_end)
    os.close(its_end)
    assert re.search("pack .*running", read_screen(terminal, "pack .*running"))
    Path("packed").touch()
    rest = read_screen(terminal)
    os.close(terminal)
    assert process.wait() == 3
    assert "\x1b[?25h" in rest, "the cursor is given back"
    assert re.search(r"enactor reconcile \w+ --attempt \d+ --happened --reason TEXT", rest)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_lets_the_attempt_finish_and_resume_does_the_rest(spawn, ask, save, shop, stop):
    process = spawn("run", save(line(pack="shop.pack")), "--json", "--input", "[{}, {}]")
    until(shop)
    process.send_signal(stop)
    note = process.stderr.readline()
    Path("packed").touch()
    out, err = process.communicate()
    run = json.loads(out)
    assert (process.returncode, err, run["unknown"]) == (130, "", [])
    assert f"enactor resume {run['id']}" in note
    if run["status"] != "completed":  # the attempt may have ended before the worker was told
        assert ask("resume", run["id"])["status"] == "completed"
    assert shop() == ["pack", "pack"]


def test_a_second_signal_stops_at_once_and_what_was_in_flight_is_unknown(spawn, ask, save, shop):
    process = spawn(
        "run", save(PACK_THEN_CHARGE), env={"ENACTOR_LEASE": "1", "ENACTOR_GRACE": "1h"}
    )
    until(shop)
    process.send_signal(signal.SIGINT)
    run_id = process.stderr.readline().split()[-1]
    while process.poll() is None:  # one that comes before the stop has begun counts as the first
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
    assert process.returncode in (130, -signal.SIGINT)
    run = ask("runs", "show", run_id)
    run = run if run["at_rest"] else ask("resume", run_id, exits=3)
    assert ([each["node"] for each in run["unknown"]], shop()) == (["pack"], ["pack"])


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["table", "json"])
def test_a_reader_that_has_left_changes_nothing(spawn, save, flags):
    process = spawn("run", save(line(out="output")), *flags)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_definition_may_be_piped_in_and_any_text_printed_to_an_ascii_pipe(spawn):
    process = spawn("run", "/dev/stdin", stdin=subprocess.PIPE, env={"PYTHONIOENCODING": "ascii"})
    out, err = process.communicate(json.dumps(line(a=set_(name="Zoë"))))
    assert (process.returncode, err) == (0, "")
    assert '{"name": "Zo\\xeb"}' in out
    assert "\x1b" not in out
