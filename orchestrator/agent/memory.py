"""What the model is sent of the conversation, kept within its context."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pydantic import ValidationError
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelRequest, ModelResponse, TextPart

from orchestrator.agent.messages import clipped, closed, text_only, tokens_in, tokens_of, told, transcript
from orchestrator.agent.stored import Ending
from orchestrator.history.api import RunningTurn
from orchestrator.history.records import Turn

Summarise = Callable[[str], Awaitable[str]]

_RECAP = {"recap": True}
_LONGEST_ENTRY = 2_000


class Memory:
    """`messages` are this turn's, all of them. A recap among them stands, for the model, for those before it.

    `budget` is in tokens. A third is for earlier turns, a third for the latest step, a sixth each for prompt and recap.
    """

    def __init__(self, turn: RunningTurn, opening: str, budget: int) -> None:
        self._turn = turn
        self._opening = opening
        self.budget = budget
        conversation = turn.history.conversation()
        self._summary = conversation.summary
        self._earlier = [(one.number, _recalled(one)) for one in conversation.turns if one.number != turn.number]
        self.messages: list[ModelMessage] = [told(opening)]

    def save(self) -> None:
        self._turn.save(ModelMessagesTypeAdapter.dump_json(text_only(self.messages)).decode())

    def close(self, why: str, ending: Ending) -> None:
        """`why` is for the model, and `ending` for the user."""
        first, *rest = closed(self.messages, why)
        self.messages = [replace(first, metadata=ending.metadata), *rest]
        self.save()

    def forget_images(self) -> bool:
        before, self.messages = self.messages, text_only(self.messages)
        return self.messages != before

    def to_send(self) -> list[ModelMessage]:
        return [*self._past(), *_since_recap(self.messages)]

    async def fit(self, summarise: Summarise) -> bool:
        """Whether anything was summarised."""
        before = tokens_in(self.to_send())
        if before > self.budget and self._earlier and tokens_in(self._past()) > self.budget // 3:
            await self._fold_turns(summarise)
        if tokens_in(self.to_send()) > self.budget and len(_since_recap(self.messages)) > 1:
            await self._fold_steps(summarise)
        return tokens_in(self.to_send()) != before

    def _past(self, turns: int | None = None) -> list[ModelMessage]:
        summary = f"A summary of our conversation so far:\n\n{self._summary}"
        opening: list[ModelMessage] = [told(summary), ModelResponse([TextPart("Noted.")])] if self._summary else []
        return [*opening, *(message for _, messages in self._earlier[:turns] for message in messages)]

    async def _fold_turns(self, summarise: Summarise) -> None:
        """The latest turns stay whole if they can, and with them the way to rewind them."""
        sizes = [tokens_in(messages) for _, messages in self._earlier]
        count = next(count for count in range(1, len(sizes) + 1) if sum(sizes[count:]) <= self.budget // 6)
        self._summary = await self._summarised(self._past(count), summarise)
        self._turn.history.compact(self._earlier[count - 1][0], self._summary)
        del self._earlier[:count]

    async def _fold_steps(self, summarise: Summarise) -> None:
        """The latest step stays whole if it can, since the model has yet to see its results."""
        steps = _since_recap(self.messages)
        latest = max(index for index, one in enumerate(steps) if isinstance(one, ModelResponse))
        cut = latest if latest > 1 and tokens_in(steps[latest:]) <= self.budget // 3 else len(steps)
        summary = await self._summarised(steps[:cut], summarise)
        recap = told(f"{self._opening}\n\nYou have begun on this. A summary of your work so far:\n\n{summary}")
        self.messages.insert(len(self.messages) - len(steps) + cut, replace(recap, metadata=_RECAP))
        self.save()

    async def _summarised(self, messages: Sequence[ModelMessage], summarise: Summarise) -> str:
        entries = list(transcript(messages))
        if sum(map(tokens_of, entries)) > self.budget:
            # What the user asked for, and an earlier summary, matter more than a file's content.
            entries = [one if one.startswith("User:") else clipped(one, _LONGEST_ENTRY) for one in entries]
        return clipped(await summarise(clipped("\n\n".join(entries), self.budget)), self.budget // 6)


def _since_recap(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    recaps = [index for index, one in enumerate(messages) if isinstance(one, ModelRequest) and one.metadata == _RECAP]
    return list(messages[max(recaps, default=0) :])


def _recalled(turn: Turn) -> list[ModelMessage]:
    try:
        messages = text_only(ModelMessagesTypeAdapter.validate_json(turn.messages))
    except ValidationError:  # It was killed before its first save.
        messages = []
    return _since_recap(closed(messages or [told(turn.prompt)], turn.answer or "The turn ended early."))
