"""The builds that leave the workspace, and what a user should know of each."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from engines.base import EngineName
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.commands.registry import Context
from orchestrator.reports.text import hanging


@contextmanager
def building(context: Context, engines: Sequence[EngineName], adapt: bool | None) -> Iterator[dict[EngineName, Build]]:
    """The very builds that `verify` judges. All are made first, so that a fault in any leaves `.out/` as it was."""
    with closing(
        Builder(context.workspace, context.env, context.progress, context.settings().disable_rules)
    ) as builder:
        yield {engine: builder.build(engine, adapt) for engine in engines}


def adaptation_rows(build: Build) -> list[str]:
    return [hanging(f"  {change.rule} ({change.effect}): ", change.message) for change in build.adaptations]
