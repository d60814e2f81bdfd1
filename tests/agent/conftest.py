import asyncio
from dataclasses import dataclass

import pytest

from orchestrator.agent.events import Notice, Text, ToolResult
from orchestrator.agent.turn import run_turn
from orchestrator.reply import Reply
from tests.in_process import context_for
from tests.scripted_model import ScriptedModel, say
from tests.support import environment


@dataclass
class TurnResult:
    reply: Reply
    events: list

    def of(self, kind):
        return [event.text for event in self.events if isinstance(event, kind)]

    @property
    def said(self):
        return "".join(self.of(Text))

    @property
    def notices(self):
        return self.of(Notice)

    @property
    def results(self):
        return self.of(ToolResult)

    @property
    def code(self):
        return self.reply.data.get("error", {}).get("code")


class Agent:
    """Turns in this process, which imports the libraries once."""

    def __init__(self, folder, model):
        self.folder = folder
        self.model = model
        self.env = environment(**model.variables)
        self.confirm = None

    @property
    def context(self):
        return context_for(self.folder, self.env, confirm=self.confirm)

    def __call__(self, prompt, *steps, **how):
        self.model.script(*steps)
        events = []
        return TurnResult(asyncio.run(run_turn(self.context, prompt, events.append, **how)), events)

    def uses(self, *calls):
        """The results that the model received for these calls."""
        self("Go on.", sum(calls[1:], calls[0]), say("Done."))
        return self.model.requests[-1].results[-len(calls) :]

    @property
    def sent(self):
        return self.model.requests[-1]


@pytest.fixture
def protocol():
    return "openai"


@pytest.fixture
def model(protocol):
    with ScriptedModel(protocol=protocol) as model:
        yield model


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def agent(folder, model):
    return Agent(folder, model)
