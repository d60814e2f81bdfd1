"""`--build`, for the commands that take it."""

from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from engines.families import Family
from orchestrator.workspace.context import Context

C = TypeVar("C", bound=Context)


@asynccontextmanager
async def after_own_builds(
    context: C, is_asked: bool, paths: Iterable[Path], families: tuple[Family, ...]
) -> AsyncIterator[C]:
    """Yields the context whose builders take what was built."""
    import asyncio

    from orchestrator.build.project.own_build import OwnBuild

    with ExitStack() as builds:
        for path in dict.fromkeys(path for path in paths if is_asked and path.is_dir()):
            own = builds.enter_context(closing(OwnBuild(path, context.env, context.progress)))
            context = replace(context, built=(*context.built, *await asyncio.to_thread(own.run, families)))
        yield context
