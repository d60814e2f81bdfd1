"""The command line, run in the test's own process, which saves Python's start-up and imports."""

import gc
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import BytesIO, StringIO, TextIOWrapper
from unittest.mock import patch

import pytest

from orchestrator.commands.registry import CommandContext
from orchestrator.frontends.catalog import commands
from orchestrator.frontends.cli import main
from tests.support import ROOT, Ran, Workspace, environment


def run_in_process(*arguments, cwd=ROOT, **variables):
    """Like `run`. It cannot be used while a `viewer` is open, because that runs an event loop in this thread."""
    out, err = (TextIOWrapper(BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.multiple("sys", argv=["orchestrator", *map(str, arguments)], stdin=StringIO()),
        patch.dict(os.environ, environment(**variables), clear=True),
        chdir(cwd),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    gc.unfreeze()
    return Ran(ended.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


class InProcessWorkspace(Workspace):
    """Its preview is still a process of its own."""

    def __call__(self, *arguments, code=0):
        ran = run_in_process("-C", self.folder, *arguments, **self.variables)
        assert code is None or ran.code == code, (arguments, ran)
        return ran


def context_for(folder, env=None, caller="user", **fields):
    return CommandContext(folder, env or {}, caller, commands=commands(), **fields)
