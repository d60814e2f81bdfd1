"""The builds that leave the workspace, and what a user should know of each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from engines.families import Family
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.text import hanging, shown
from orchestrator.workspace.context import Context


def builder_for(path: Path, context: Context) -> Builder:
    return Builder(path, context.env, context.progress, context.settings().disable_rules, lambda: context.built)


@contextmanager
def building(context: Context, families: Sequence[Family], adapt: bool | None) -> Iterator[dict[Family, Build]]:
    """The very builds that `verify` judges. All are made first, so that a fault in any leaves `.out/` as it was."""
    with closing(builder_for(context.workspace, context)) as builder:
        yield {family: builder.build(family, adapt) for family in families}


def named_but_left_out(builds: Iterable[Build]) -> list[str]:
    """A run sees the lack only if it comes to the code that asks for the file."""
    sentences = (
        f"{shown(source.prefix + by)} names {shown(name)}, which is left out because {reason}."
        for source in (build.source for build in builds)
        for name, by in source.contents.named_by.items()
        if (reason := source.reasons.get(name)) and not name.endswith(".map")
    )
    return list(dict.fromkeys(sentences))


def adaptation_rows(build: Build) -> list[str]:
    return [hanging(f"  {change.rule} ({change.effect}): ", change.message) for change in build.adaptations]
