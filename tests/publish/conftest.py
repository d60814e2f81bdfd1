import pytest

from tests.publish.fake_amo import FakeAmo
from tests.publish.fake_chrome import FakeChrome
from tests.publish.loopback import Elsewhere, serving


@pytest.fixture
def amo():
    with serving(FakeAmo()) as store:
        yield store


@pytest.fixture
def chrome():
    with serving(FakeChrome()) as store:
        yield store


@pytest.fixture
def elsewhere():
    with serving(Elsewhere()) as server:
        yield server
