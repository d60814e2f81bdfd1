import pytest

from tests.publish.fake_amo import FakeAmo
from tests.publish.fake_chrome import FakeChrome
from tests.publish.fake_edge import FakeEdge
from tests.publish.loopback import Elsewhere, serving


@pytest.fixture(autouse=True)
def no_certificates(monkeypatch, tmp_path):
    """The stores here speak plain http, and reading the system's certificates would be most of a test's work."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture
def amo():
    with serving(FakeAmo()) as store:
        yield store


@pytest.fixture
def chrome():
    with serving(FakeChrome()) as store:
        yield store


@pytest.fixture
def edge():
    with serving(FakeEdge()) as store:
        yield store


@pytest.fixture
def elsewhere():
    with serving(Elsewhere()) as server:
        yield server
