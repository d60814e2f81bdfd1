"""`--extension-coverage`: one LCOV file for a pytest run, whose tests may be spread over several processes."""

import os
from dataclasses import astuple
from pathlib import Path
from typing import Any

import pytest

from orchestrator.build.functions import Function
from orchestrator.errors import UsageError
from orchestrator.harness.coverage import Coverage
from orchestrator.reports.coverage import lcov
from orchestrator.workspace.overwriting import LCOV, check_replaceable

_KEY = "extension_coverage"


class CoverageFile:
    """A plugin. Under pytest-xdist each worker hands its part to the process that started it."""

    def __init__(self, config: pytest.Config, written: str) -> None:
        self._config = config
        self._file = Path(config.invocation_params.dir, written)
        self._found: list[tuple[str, Coverage]] = []
        try:
            check_replaceable(self._file, LCOV, written)
        except UsageError as refusal:
            raise pytest.UsageError(refusal.message.replace("--coverage", "--extension-coverage")) from None

    def add(self, by_extension: dict[Path, Coverage]) -> None:
        root = self._config.rootpath
        self._found += [(os.path.relpath(path, root), coverage) for path, coverage in by_extension.items()]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        for folder, *parts in getattr(node, "workeroutput", {}).get(_KEY, ()):
            functions, ran = (frozenset(Function(*row) for row in part) for part in parts)
            self._found.append((folder, Coverage(functions, ran)))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            output[_KEY] = [
                (folder, list(map(astuple, one.functions)), list(map(astuple, one.ran))) for folder, one in self._found
            ]
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.write_text(lcov(self._found), "utf-8")
