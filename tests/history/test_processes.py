"""Several processes at once, and real SIGKILLs at every step of a write."""

import random
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.history.support import PNG, on_disk, prompts, put, refused, take_turn

OLD = {"a.js": "old", "icon.png": PNG, "lib": "a file", "gone/deep/x.js": "x", "link": Path("a.js")}
NEW = {"a.js": "new", "icon.png": random.Random(0).randbytes(99_000), "lib/y.js": "y", "gone": None, "link": "a file"}


def python(*arguments):
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def each_kill(folder, method, argument):
    """Yields after each kill, a step later each time and from the same start, until the call outlives them."""
    start = shutil.copytree(folder, folder.with_name("start"), symlinks=True)
    with python(Path(__file__).with_name("killed.py"), folder, method, argument) as runner:
        for step in count(1):
            print(step, file=runner.stdin)
            if (status := int(runner.stdout.readline())) == 0:
                return
            assert status == -signal.SIGKILL
            yield
            shutil.rmtree(folder)
            shutil.copytree(start, folder, symlinks=True)


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_killed_checkpoint_loses_nothing(history, folder, earlier):
    old = on_disk(put(folder, OLD))
    if earlier:
        history.checkpoint("old")
    new, kills = on_disk(put(folder, NEW)), 0
    for _ in each_kill(folder, "checkpoint", "killed"):
        kills += 1
        assert on_disk(folder) == new
        for killed in history.checkpoints()[: -earlier or None]:
            assert (killed.message, history.read(killed.id, "icon.png")) == ("killed", NEW["icon.png"])
        again = history.checkpoint("again")
        assert history.read(again.id, "icon.png") == NEW["icon.png"]
        history.restore(1)
        assert on_disk(folder) == (old if earlier else new)
    assert kills > 10


@pytest.mark.parametrize("method", ["restore", "rewind"])
def test_a_killed_return_is_finished_or_never_began(history, folder, notices, method):
    old = on_disk(put(folder, OLD))
    turn = take_turn(history, "one", {"a.js": "the agent's"})
    new, halfway = on_disk(put(folder, NEW)), 0
    for _ in each_kill(folder, method, turn.checkpoint):
        halfway += on_disk(folder) not in (old, new)
        notices.clear()
        newest = history.checkpoints()[0]
        if not notices:
            assert (on_disk(folder), prompts(history), history.branches()) == (new, ["one"], [])
            continue
        assert notices[0].startswith("Finished an interrupted return")
        assert (on_disk(folder), prompts(history)) == (old, ["one"] if method == "restore" else [])
        (history.restore if method == "restore" else history.resume_branch)(newest.id)
        assert (on_disk(folder), prompts(history)) == (new, ["one"])
    assert halfway > 5


def test_an_edit_after_a_killed_restore_is_not_overwritten(history, folder):
    put(folder, OLD)
    history.checkpoint("old")
    put(folder, NEW)
    for _ in each_kill(folder, "restore", 1):
        put(folder, {"a.js": "typed after the crash"})
        history.checkpoints()
        assert (folder / "a.js").read_text() == "typed after the crash"


def test_a_turn_holds_off_other_processes_until_its_own_dies(history, folder):
    script = (
        "import pathlib, sys; from orchestrator.history.api import History\n"
        "turn = History(pathlib.Path(sys.argv[1])).begin_turn('doomed'); turn.save('[1]'); print(flush=True); input()"
    )
    with python("-c", script, folder) as other:
        other.stdout.readline()
        with refused("turn-running"):
            history.begin_turn("second")
        other.kill()
    assert history.checkpoint("after").turn is None
    take_turn(history, "next")
    assert [(turn.messages, turn.state) for turn in history.conversation().turns] == [
        ("[1]", "interrupted"),
        ('["next"]', "done"),
    ]


def test_processes_that_start_a_store_together_each_get_their_checkpoints(history, folder):
    script = (
        "import pathlib, sys; from orchestrator.history.api import History\n"
        "folder, name = pathlib.Path(sys.argv[1]), sys.argv[2]; print(flush=True); input()\n"
        "for n in range(10): (folder / name).write_text(str(n)); History(folder).checkpoint(f'{name} {n}')"
    )
    writers = [python("-c", script, folder, name) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin)
    assert [writer.communicate() and writer.returncode for writer in writers] == [0, 0, 0]
    taken = [(one.id, *one.message.split()) for one in history.checkpoints()]
    assert len(taken) == 30
    assert all(history.read(id, name) == number.encode() for id, name, number in taken)
