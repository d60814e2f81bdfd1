"""Whether a file must be compiled. One that a browser can load as it stands never is."""

import posixpath
from collections.abc import Callable, Container

from orchestrator.build.compile.file_resolver import FileResolver, is_in_package
from orchestrator.build.compile.project import Project
from orchestrator.build.compile.recipe import package_of
from orchestrator.build.kinds import SCRIPT_SOURCES, SCRIPTS, STYLE_SOURCES
from orchestrator.build.links.imports import Import, Syntax, apparent_syntax, exact_syntax, has_jsx
from orchestrator.build.links.markup import read_style
from orchestrator.build.links.urls import target_of

_IMPLIED = [stem + suffix for stem in ("", "/index") for suffix in (*SCRIPT_SOURCES, ".js", ".json")]


class Needs:
    """`replaced` holds the plain files that have given their name to a bundle."""

    def __init__(self, project: Project, resolver: FileResolver, replaced: Container[str]) -> None:
        self._project = project
        self._resolver = resolver
        self._replaced = replaced

    def as_classic(self, name: str) -> bool:
        def says_so(syntax: Syntax) -> bool:
            return syntax.is_module or any(found.is_bare and self._is_declared(found) for found in syntax.imports)

        return self._resolver.is_source(name) or self._confirmed(name, says_so) or self._has_jsx(name)

    def native_modules(self, name: str, *, has_import_map: bool = False) -> list[str] | None:
        """The module and all that it imports, or None when a browser could not load them."""
        reached = {name: None}
        pending = [name]
        while pending:
            current = pending.pop()

            def says_so(syntax: Syntax, holder: str = current) -> bool:
                imports = (found for found in syntax.imports if not (has_import_map and found.is_bare))
                return any(self._is_foreign(found, holder) for found in imports)

            if self._resolver.is_source(current) or self._has_jsx(current) or self._confirmed(current, says_so):
                return None
            for found in self._resolver.blob(current).fact(apparent_syntax).imports:
                target = None if found.is_bare else target_of(found.specifier, current)
                if target and target.endswith(SCRIPTS) and target not in reached and self._resolver.holds(target):
                    reached[target] = None
                    pending.append(target)
        return list(reached)

    def as_style(self, name: str) -> bool:
        if self._resolver.is_source(name):
            return True
        imports = [link.url for link in self._resolver.blob(name).fact(read_style).links if link.kind == "style"]
        return any(
            target.endswith(STYLE_SOURCES)
            if self._resolver.holds(target)
            else package_of(url) in self._project.declared
            for url in imports
            if (target := target_of(url, name))
        )

    def _confirmed(self, name: str, says_so: Callable[[Syntax], bool]) -> bool:
        blob = self._resolver.blob(name)
        return says_so(blob.fact(apparent_syntax)) and says_so(blob.fact(exact_syntax))

    def _has_jsx(self, name: str) -> bool:
        uses_jsx = "react" in self._project.declared or "preact" in self._project.declared
        return uses_jsx and self._resolver.blob(name).fact(has_jsx)

    def _is_declared(self, found: Import) -> bool:
        return package_of(found.specifier) in self._project.declared

    def _is_foreign(self, found: Import, holder: str) -> bool:
        if found.is_bare:
            # Libraries import Node's modules in branches that a browser never takes.
            return not found.is_dynamic or self._is_declared(found)
        target = target_of(found.specifier, holder)
        if target is None:
            return False
        if is_in_package(target) or target in self._replaced or found.specifier.endswith(("?raw", "?url", "?inline")):
            return True
        if self._resolver.find(target) == target:
            return not target.endswith(SCRIPTS) and not found.has_attributes
        climbs_out = posixpath.normpath(posixpath.join(posixpath.dirname(holder), found.specifier)).startswith("../")
        # A file that is simply missing is left for the browser to report.
        implied = (self._resolver.holds(target + ending) for ending in _IMPLIED)
        return self._resolver.find(target) is not None or any(implied) or (climbs_out and bool(self._project.top))
