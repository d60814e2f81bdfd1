"""Every browser: Chromium, the Firefox that is found first, and the current Firefox release."""

import asyncio
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from engines import discover
from engines.page import Locator
from engines.snapshot import rows_of
from orchestrator.browsers import BROWSERS
from orchestrator.build.builder import Builder
from orchestrator.harness import expressions
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.settle import Settler
from tests.sampler import write_sampler
from tests.support import ROOT, environment

pytest.register_assert_rewrite(
    "tests.engines.listed_controls", "tests.engines.stand_ins", "tests.engines.stand_in_limits"
)

PATIENCE = 15


@dataclass
class Seen:
    logs: list
    problems: list
    calls: list
    requested: list


class Browser:
    """A browser whose calls block, so that tests read from top to bottom."""

    def __init__(self, runner, process):
        self.wait = runner.run
        self.process = process
        self.name = process.browser.family
        self.info = process.info
        self.engine = process.engine
        self.journal = process.engine.journal
        self.installed = None
        self.host = None
        self.after_load = None

    def install(self, folder, adapting=None):
        older, self.installed = self.installed, folder
        answer = self.wait(self.process.install(Builder(folder, {}).build(self.name, adapting)))
        if answer.refusal and older:
            self.installed = older
        return answer

    def start(self, folder):
        assert self.install(folder).refusal is None
        self.wait(self.engine.background())
        self.settle()

    def load(self, folder):
        self.start(folder)
        return self.visit(HOME)

    def keep_installed(self, folder):
        """Load `folder` and open its popup once, unless an earlier test has left it installed."""
        if self.installed != folder:
            self.reset()
            self.load(folder)
            self.open("popup")
            self.after_load = Seen(
                list(self.journal.logs), self.journal.problems, list(self.journal.calls), self.requested()
            )
        self.engine.patience = PATIENCE
        self.wait(self.engine.close_surface())
        self.journal.clear()
        return self

    def reset(self):
        self.engine.patience = PATIENCE
        if self.installed:
            self.wait(self.engine.reset())
        self.installed = None

    def settle(self):
        self.wait(Settler(self.engine, 5).settle())

    def visit(self, url):
        self.host = self.wait(self.engine.visit(url))
        self.settle()
        return self.host

    def home(self):
        return self.host if self.wait(self.engine.host_url()) == HOME else self.visit(HOME)

    def serve_placeholder_at(self, url):
        self.process.proxy.site.placeholder_urls.add(url)

    def requested(self):
        return [request.url for request in self.process.proxy.traffic.requests]

    def open(self, surface):
        page = self.wait(self.engine.open(surface)).page
        self.settle()
        return page

    def click(self, page, selector=None, ref=None):
        self.wait(page.click(Locator(selector, ref, ref and "1_1")))
        self.settle()

    def type(self, page, selector, text):
        if self.wait(page.prepare_typing(Locator(selector), text)).needs_keys:
            self.wait(page.press_keys(Locator(selector), text))

    def text(self, page, selector="#out"):
        return self.wait(page.text(Locator(selector)))

    def rows(self, page):
        return list(rows_of(self.wait(page.snapshot())))

    def value(self, where, source):
        code = expressions.wrap(source)
        running = self.engine.evaluate(where, code) if isinstance(where, str) else where.evaluate(code)
        return expressions.unwrap(self.wait(running))

    def stored(self):
        self.settle()
        return self.wait(self.engine.storage())["local"]


@contextmanager
def started(name, env):
    with asyncio.Runner() as runner:
        process = BrowserProcess(next(browser for browser in BROWSERS if browser.id == name), PATIENCE)
        try:
            runner.run(process.start(Surroundings(ROOT, env, Network())))
            yield Browser(runner, process)
        finally:
            runner.run(process.close())


@pytest.fixture(scope="module", params=["chromium", "firefox", "current-firefox"])
def running(request):
    env = environment()
    if request.param == "current-firefox":
        current = discover.cached("firefox")
        assert current, "The current Firefox is missing: run `orchestrator setup --current-firefox`."
        env["ORCHESTRATOR_FIREFOX"] = str(current)
    with started(request.param.removeprefix("current-"), env) as browser:
        yield browser


@pytest.fixture
def browser(running):
    running.reset()
    return running


@pytest.fixture(scope="module")
def sampler(tmp_path_factory):
    return write_sampler(tmp_path_factory.mktemp("engines") / "sampler")


@pytest.fixture
def sampled(running, sampler):
    """The browser with the sampler in it, which stays from one test to the next. The journal starts empty."""
    return running.keep_installed(sampler)
