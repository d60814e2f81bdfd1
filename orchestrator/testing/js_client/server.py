"""One process for a whole run of tests, so that the build is made once and browsers outlast a test's file.

It prints the path of a private socket. Each line there is a JSON request, and gets a line as its answer. A connection
holds at most one installation, whose browser is free for the next test when the connection ends.
"""

import asyncio
import json
import logging
import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from engines.errors import EngineError
from engines.scratch import Scratch
from orchestrator.browsers import Browser, EngineChoice
from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.options import locate
from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.syntax.schemas import validated, validated_group
from orchestrator.errors import Refusal, UsageError, as_refusal, unexpected
from orchestrator.preview.client import stop_own_preview
from orchestrator.reply import Reply
from orchestrator.reports.coverage import lcov
from orchestrator.reports.outcomes import outcome_reply
from orchestrator.testing.browsers import Browsers, Installed, workspace_of
from orchestrator.testing.js_client.own_builds import OwnBuilds
from orchestrator.testing.js_client.protocol import PROTOCOL, Choices, runnable
from orchestrator.workspace.overwriting import LCOV, check_replaceable
from orchestrator.workspace.settings import load_settings

_LONGEST_REQUEST = 10_000_000


@dataclass
class _Connection:
    taken: tuple[Browser, Browsers] | None = None
    installed: Installed | None = None


class Server:
    def __init__(
        self,
        context: CommandContext,
        path: str,
        engine: EngineChoice | None,
        *,
        build: bool,
        headed: bool,
        update_screenshots: bool,
        coverage: str | None,
    ) -> None:
        self._context = context
        self._path = locate(context, path)
        self._settings = load_settings(workspace_of(self._path, context.workspace), context.env, engine=engine)
        self._builds = OwnBuilds(context, self._settings.families, is_asked=build)
        self._new_browsers = partial(Browsers, context.env, headed, update_screenshots, self._builds.outputs)
        self._coverage_file = None if coverage is None else context.workspace / coverage
        self._started: list[Browsers] = []
        self._free: defaultdict[Browser, list[Browsers]] = defaultdict(list)
        self._connections: set[asyncio.Task[None]] = set()
        if self._coverage_file:
            check_replaceable(self._coverage_file, LCOV, str(coverage))

    async def serve(self) -> None:
        with closing(Scratch()) as scratch, closing(self._builds):
            socket = str(scratch.folder / "socket")
            listening = await asyncio.start_unix_server(self._accept, socket, limit=_LONGEST_REQUEST)
            engines = [browser.id for browser in self._settings.browsers]
            print(json.dumps({"protocol": PROTOCOL, "socket": socket, "engines": engines}), flush=True)
            try:
                await _end_of_input()
            finally:
                listening.close()
                for task in self._connections:
                    task.cancel()
                await asyncio.gather(*self._connections, return_exceptions=True)
                await asyncio.gather(*(browsers.close() for browsers in self._started))
                stop_own_preview(self._context.workspace)
        self._write_coverage()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._converse(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = _Connection()
        try:
            # A test that ran out of time has hung up. ValueError is for a line past the limit.
            with suppress(ConnectionError, ValueError):
                while line := await reader.readline():
                    writer.write(json.dumps(await self._answer(json.loads(line), connection)).encode() + b"\n")
                    await writer.drain()
        finally:
            if connection.taken:
                self._free[connection.taken[0]].append(connection.taken[1])
            writer.close()

    async def _answer(self, request: Mapping[str, Any], connection: _Connection) -> Mapping[str, Any]:
        try:
            return await self._do(request, connection)
        except EngineError as error:
            refusal = as_refusal(error)
        except Refusal as refused:
            refusal = refused
        except Exception as error:
            logging.exception("A test's request failed")
            refusal = unexpected(error)
        return Reply.refusing(refusal).document_with_output

    async def _do(self, request: Mapping[str, Any], connection: _Connection) -> Mapping[str, Any]:
        match request, connection.installed:
            case {"do": "build"}, _:
                await self._builds.renew(self._path)
                return {}
            case {"do": "run", "command": name, "arguments": given}, _:
                command = self._command(name)
                return (await dispatch(command, validated(command, given), self._context)).document_with_output
            case {"do": "install", "engine": engine, "choices": given}, None:
                await self._install(engine, given, connection)
                return {}
            case {"do": "act", "command": name, "arguments": given}, Installed() as installed if kind := self._command(
                name
            ).traits.action:
                return outcome_reply(await installed.run(kind, given)).data
            case {"do": "finish"}, Installed() as installed:
                errors = await installed.unread_errors()
                if self._coverage_file:
                    with suppress(EngineError):  # A browser that has hung is among the errors.
                        await installed.add_coverage()
                if errors:
                    raise Refusal("extension-errors", errors)
                return {}
        raise UsageError("bad-arguments", "The request is not known: write the client again, with `js-client`.")

    def _command(self, name: str) -> Command:
        if command := runnable(self._context.commands).get(name):
            return command
        raise UsageError("bad-arguments", f"There is no command {name!r} that a test can run.")

    async def _install(self, engine: str, given: Mapping[str, Any], connection: _Connection) -> None:
        browser = next((one for one in self._settings.browsers if one.id == engine), None)
        if browser is None:
            known = " or ".join(one.id for one in self._settings.browsers)
            raise UsageError("bad-arguments", f"The engine must be {known}, not {engine!r}.")
        chosen = validated_group(Choices, given)
        path = self._path if chosen.path is None else locate(self._context, chosen.path)
        await self._builds.ensure(path)
        if not self._free[browser]:
            self._started.append(self._new_browsers())
            self._free[browser].append(self._started[-1])
        connection.taken = browser, self._free[browser].pop()
        connection.installed = await connection.taken[1].install(browser, path, self._context.workspace, chosen.network)

    def _write_coverage(self) -> None:
        if self._coverage_file:
            found = (pair for browsers in self._started for pair in browsers.coverage.items())
            text = lcov((os.path.relpath(path, self._context.workspace), coverage) for path, coverage in found)
            self._coverage_file.parent.mkdir(parents=True, exist_ok=True)
            self._coverage_file.write_text(text, "utf-8")


async def _end_of_input() -> None:
    """The pipe closes however the process that started us ends."""
    reader = asyncio.StreamReader()
    try:
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    except ValueError:
        return  # A file, which is at its end at once.
    await reader.read()
