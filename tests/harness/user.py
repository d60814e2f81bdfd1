"""Does a scenario's lines on a harness, one at a time."""

from engines.errors import EngineError
from orchestrator.commands.scenario_file import parse_line
from orchestrator.errors import as_refusal
from orchestrator.workspace.settings import Settings
from tests.in_process import context_for


class User:
    def __init__(self, wait, harness):
        self.wait, self.harness = wait, harness

    def do(self, text, settings=None):
        line = parse_line(text, 1, context_for(self.harness.workspace))
        try:
            return self.wait(self.harness.do(line.action, settings or Settings()))
        except EngineError as error:
            raise as_refusal(error) from error

    def update(self, text):
        """As with --update-screenshots."""
        return self.do(text, Settings(renewed_references={}))

    def errors(self):
        return self.wait(self.harness.problems(Settings())).errors
