import os

import pytest

from orchestrator.build.builder import Builder
from tests.support import write_extension


@pytest.fixture
def builder_of():
    builders = []

    def make(folder, **variables):
        builders.append(Builder(folder, {**os.environ, **variables}))
        return builders[-1]

    yield make
    for builder in builders:
        builder.close()


@pytest.fixture
def project(tmp_path, builder_of):
    """Writes an extension into `tmp_path / "app"` and gives its builder."""
    return lambda files=None, **keys: builder_of(write_extension(tmp_path / "app", files=files, **keys))
