"""Keeps the `browser` marker true: a test without it gets programs that only note their start, and fails if one does."""

import shlex
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

VARIABLES = ("ORCHESTRATOR_CHROMIUM", "ORCHESTRATOR_FIREFOX")


def is_marked(item):
    return item.get_closest_marker("browser") is not None


@contextmanager
def variables_set_to(values):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.delenv(name, raising=False) if value is None else patch.setenv(name, value)
        yield


class MarkerCheck:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="no-browser-")
        # Some tests act as nobody, and are checked too.
        Path(self._folder.name).chmod(0o755)
        self._starts = Path(self._folder.name, "starts")
        program = Path(self._folder.name, "needs-the-browser-marker")
        program.write_text(f"#!/bin/sh\n: > {shlex.quote(str(self._starts))}\nexit 1\n")
        program.chmod(0o755)
        self._no_browsers = dict.fromkeys(VARIABLES, str(program))

    def pytest_unconfigure(self):
        self._folder.cleanup()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        with nullcontext() if is_marked(item) else variables_set_to(self._no_browsers):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef, request):
        """A shared fixture gets browsers only if every test that uses it is marked, whichever of them comes first."""
        is_shared_with_unmarked = fixturedef.scope != "function" and any(
            fixturedef.argname in item.fixturenames and request.node in item.listchain() and not is_marked(item)
            for item in request.session.items
        )
        with variables_set_to(self._no_browsers) if is_shared_with_unmarked else nullcontext():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        report = yield
        if self._starts.exists():
            self._starts.unlink()
            report.outcome = "failed"
            report.longrepr = "A browser was started without @pytest.mark.browser, on this test or on one that shares a fixture with it."
        return report
