import pytest

from orchestrator.history.api import History


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my café").mkdir()
    return tmp_path / "my café"


@pytest.fixture
def notices():
    return []


@pytest.fixture
def history(folder, notices):
    return History(folder, notices.append)
