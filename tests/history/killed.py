"""Runs one call of the history, and takes a SIGKILL at its Nth step: an SQL write, or a change to the workspace.

Usage: killed.py FOLDER METHOD ARGUMENT. Each line of input is an N, answered with the exit status of a new child.
"""

import os
import signal
import sqlite3
import sys
from pathlib import Path

from orchestrator.history.api import History

WRITES = ("INSERT", "REPLACE", "UPDATE", "DELETE", "COMMIT", "PRAGMA user_version =")
CHANGES = ("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.symlink", "os.chmod")


def die_at(left, folder, method, argument):
    def step():
        nonlocal left
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect(*arguments, connecting=sqlite3.connect):
        db = connecting(*arguments)
        # With next to no cache, half a transaction is on disk when the kill comes.
        db.execute("PRAGMA cache_size = 1")
        db.set_trace_callback(lambda statement: statement.strip().startswith(WRITES) and step())
        return db

    sqlite3.connect = connect
    sys.addaudithook(lambda event, _: event in CHANGES and step())
    getattr(History(Path(folder)), method)(int(argument) if argument.isdigit() else argument)


for line in sys.stdin:
    if not (child := os.fork()):
        die_at(int(line), *sys.argv[1:])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
