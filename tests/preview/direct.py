"""The command line without a process for each command, which costs more than most commands do."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from orchestrator.frontends.cli import main
from tests.support import Ran, Workspace, environment


class DirectWorkspace(Workspace):
    """Not for threads. The command that starts the preview is a process of its own, as in a shell."""

    def __call__(self, *arguments, code=0):
        if not (self.folder / ".orchestrator" / "preview.json").exists():
            return super().__call__(*arguments, code=code)
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
        with (
            mock.patch.object(sys, "argv", ["orchestrator", "-C", *map(str, [self.folder, *arguments])]),
            mock.patch.dict(os.environ, environment(**self.variables), clear=True),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        ran = Ran(ended.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code is None or ran.code == code, (arguments, ran)
        return ran
