"""The pytest plugin. Every pytest run imports this, so whatever is heavy waits for the first `preview`."""

import argparse
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from orchestrator.testing.preview import Preview

if TYPE_CHECKING:
    from orchestrator.browsers import Browser
    from orchestrator.testing.browsers import Browsers
    from orchestrator.testing.loop_thread import LoopThread

_UNREAD_ERRORS = pytest.StashKey[Callable[[], str]]()
_COVERAGE = "extension-coverage"
_WHERE = "The folder or archive that the `preview` fixture installs. Default: pytest's root folder."


class _Once(argparse.Action):
    """argparse would keep the last value, and drop the others in silence."""

    def __call__(self, parser: object, namespace: argparse.Namespace, values: object, flag: str | None = None) -> None:
        if (earlier := getattr(namespace, self.dest, None)) not in (None, values):
            raise argparse.ArgumentError(self, f"{earlier} and {values} cannot be combined: give one.")
        setattr(namespace, self.dest, values)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("orchestrator", "browser extensions")
    group.addoption("--extension-path", metavar="PATH", action=_Once, help=_WHERE)
    group.addoption("--extension-engine", choices=("chromium", "firefox", "both"), action=_Once, help="Default: both.")
    group.addoption("--extension-allow-host", metavar="HOST", action="append", help="Let the browsers reach a host.")
    group.addoption("--extension-headed", action="store_true", help="Show the browsers' windows.")
    group.addoption(
        "--extension-coverage", metavar="FILE", action=_Once, help="Write which of its functions ran, as LCOV."
    )
    group.addoption(
        "--extension-update-screenshots", action="store_true", help="Store what expect_screenshot sees as references."
    )
    parser.addini("extension_path", _WHERE)


def pytest_configure(config: pytest.Config) -> None:
    if written := config.getoption("extension_coverage"):
        from orchestrator.testing.coverage_file import CoverageFile

        config.pluginmanager.register(CoverageFile(config, written), _COVERAGE)
    config.addinivalue_line(
        "markers",
        "extension(path=None, page=None, routes=(), locale=None, color_scheme=None, viewport=None): "
        "what `preview` installs, and the pages and the browser that it meets",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_extension_engine" in metafunc.fixturenames:
        from orchestrator.testing.browsers import workspace_of
        from orchestrator.workspace.settings import load_settings

        config = metafunc.config
        workspace = workspace_of(_default_path(config), config.rootpath)
        settings = load_settings(workspace, os.environ, engine=config.getoption("extension_engine"))
        metafunc.parametrize("_extension_engine", settings.browsers, ids=lambda browser: browser.id)


@pytest.fixture(scope="session")
def _extension_loop() -> Iterator["LoopThread"]:
    from orchestrator.testing.loop_thread import LoopThread

    loop = LoopThread()
    yield loop
    loop.close()


@pytest.fixture(scope="session")
def _extension_browsers(pytestconfig: pytest.Config, _extension_loop: "LoopThread") -> Iterator["Browsers"]:
    from orchestrator.testing.browsers import Browsers

    browsers = Browsers(
        os.environ, pytestconfig.getoption("extension_headed"), pytestconfig.getoption("extension_update_screenshots")
    )
    yield browsers
    if coverage_file := pytestconfig.pluginmanager.get_plugin(_COVERAGE):
        coverage_file.add(browsers.coverage)
    _extension_loop.wait_for(browsers.close())


@pytest.fixture
def preview(
    request: pytest.FixtureRequest,
    _extension_loop: "LoopThread",
    _extension_browsers: "Browsers",
    _extension_engine: "Browser",
) -> Preview:
    """The extension, newly installed in a real browser. The test runs once for each engine."""
    from orchestrator.harness.network.rules import NetworkOptions

    __tracebackhide__ = True
    config = request.config
    chosen = _chosen_by(request.node.iter_markers("extension"))
    extension = (config.rootpath / chosen.pop("path")).resolve() if "path" in chosen else _default_path(config)
    hosts = tuple(config.getoption("extension_allow_host") or ())
    network = NetworkOptions(**chosen, allow_host=hosts)
    work = _extension_browsers.install(_extension_engine, extension, config.rootpath, network)
    installed = _extension_loop.wait_for(work)
    request.node.stash[_UNREAD_ERRORS] = lambda: _extension_loop.wait_for(installed.unread_errors())
    if config.getoption("extension_coverage"):
        request.addfinalizer(lambda: _extension_loop.wait_for(installed.add_coverage()))

    def run(kind: Any, given: Mapping[str, Any]) -> Any:
        __tracebackhide__ = True
        return _extension_loop.wait_for(installed.run(kind, given))

    return Preview(_extension_engine.family, run)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """The extension's errors fail the test itself. Raised in a teardown, they would leave it counted as passed."""
    __tracebackhide__ = True
    unread_errors = item.stash.get(_UNREAD_ERRORS, None)
    try:
        yield
    except Exception as failure:
        if unread_errors and (errors := unread_errors()):
            failure.add_note(errors)
        raise
    if unread_errors and (errors := unread_errors()):
        pytest.fail(errors, pytrace=False)


def _chosen_by(markers: Iterable[pytest.Mark]) -> dict[str, Any]:
    """The path and the network. A test's marker changes what it names, and keeps the rest of its module's."""

    def extension(
        path: str | Path | None = None,
        page: str | Path | Sequence[str] = (),
        routes: str | Sequence[str] = (),
        locale: str | None = None,
        color_scheme: str | None = None,
        viewport: str | None = None,
    ) -> dict[str, Any]:
        route = (routes,) if isinstance(routes, str) else tuple(routes)
        pages = (str(page),) if isinstance(page, str | Path) else tuple(page or ())
        named = {"path": path and str(path), "page": pages, "locale": locale, "color_scheme": color_scheme}
        return {name: value for name, value in {**named, "route": route, "viewport": viewport}.items() if value}

    chosen: dict[str, Any] = {}
    for marker in markers:
        chosen = extension(*marker.args, **marker.kwargs) | chosen
    return chosen


def _default_path(config: pytest.Config) -> Path:
    if given := config.getoption("extension_path"):
        return Path(config.invocation_params.dir, given).resolve()
    return Path(config.rootpath, config.getini("extension_path")).resolve()
