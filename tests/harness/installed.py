"""One extension in one browser, for the tests of a file to share."""

import asyncio
from contextlib import contextmanager

from orchestrator.build.builder import Builder
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from tests.support import environment


@contextmanager
def installed(browser, folder):
    """Gives the function that runs a coroutine, and the harness, with the host page shown."""
    reused = ReusedBrowser(browser)
    with asyncio.Runner() as runner:
        try:
            build = Builder(folder, {}).build(browser.family, True)
            harness = runner.run(reused.install(build, Surroundings(folder, environment(), Network())))
            runner.run(harness.background())
            runner.run(harness.visit(HOME))
            yield runner.run, harness
        finally:
            runner.run(reused.process.close())
