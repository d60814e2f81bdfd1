import pytest

from orchestrator.lint.run import lint_extension
from tests.support import ENGINES, write_extension


@pytest.fixture
def lint(tmp_path):
    """Writes an extension and gives its findings, without the note that every unlisted add-on gets."""

    def findings(*scripts, engines=ENGINES, **parts):
        folder = write_extension(tmp_path / "extension", *scripts, **parts)
        return [found for found in lint_extension(folder, engines) if found.rule != "store-data-collection"]

    return findings
