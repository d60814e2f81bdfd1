"""Our scripts, evaluated once in a context. Only DevTools holds the result, so the page cannot see it."""

import itertools
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from engines.chromium.cdp import Json, ProtocolError, Target, value_of

OWN_WORLD = "orchestrator"

_groups = itertools.count(1)


def new_group() -> str:
    """A name under which handles are released together."""
    return f"orchestrator-{next(_groups)}"


@dataclass(frozen=True)
class Library:
    """`making` is an expression that follows `source` and gives an object of functions."""

    source: str
    making: str


@dataclass(frozen=True, eq=False)
class Installed:
    target: Target
    context: int | None
    object_id: str
    key: tuple[int | str | None, str]

    async def call(self, function: str, *args: object, gesture: bool = False) -> Any:
        arguments = [{"value": one} for one in args]
        return value_of(await self.apply(function, arguments, returnByValue=True, userGesture=gesture))

    async def apply(self, function: str, arguments: Iterable[Json], **options: object) -> Json:
        try:
            return await self.target.send(
                "Runtime.callFunctionOn",
                objectId=self.object_id,
                functionDeclaration=f"function (...args) {{ return this.{function}(...args); }}",
                arguments=list(arguments),
                awaitPromise=True,
                **options,
            )
        except ProtocolError:
            # Its document may have gone before the event that says so has come.
            self.target.installed.pop(self.key, None)
            raise

    @asynccontextmanager
    async def handle_from(self, function: str, *args: object) -> AsyncIterator[str]:
        """For a function that returns an object which JSON cannot carry."""
        group = new_group()
        reply = await self.apply(function, [{"value": one} for one in args], objectGroup=group)
        try:
            value_of(reply)
            yield reply["result"]["objectId"]
        finally:
            self.target.release(group)


async def installed_in(target: Target, context: int | None, library: Library) -> Installed:
    """With no `context`, in the target's own."""
    return target.installed.get((context, library.making)) or await _install(target, context, library, context)


async def installed_apart(target: Target, frame: str, library: Library) -> Installed:
    """In a world of our own, where the frame's scripts cannot interfere."""
    if known := target.installed.get((frame, library.making)):
        return known
    world = await target.send("Page.createIsolatedWorld", frameId=frame, worldName=OWN_WORLD)
    return await _install(target, world["executionContextId"], library, frame)


async def _install(target: Target, context: int | None, library: Library, place: int | str | None) -> Installed:
    reply = await target.send(
        "Runtime.evaluate",
        expression=f"(() => {{{library.source}return {library.making};}})()",
        includeCommandLineAPI=True,
        **({} if context is None else {"contextId": context}),
    )
    value_of(reply)
    installed = Installed(target, context, reply["result"]["objectId"], (place, library.making))
    return target.installed.setdefault(installed.key, installed)
