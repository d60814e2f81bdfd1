"""What npm is given for a project: names, versions and checksums, and nothing that it could run or be sent to."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from manifest_adapters.shapes import as_object

_NAME = r"(?:@[\w~-][\w.~-]*/)?[\w~][\w.~-]*"
_RANGE = r"(?!\.)(?!.*\.(?:tgz|tar|tar\.gz)\s*$)[\w\s.*^~<>=|+-]*"
_FROM_REGISTRY = re.compile(rf"npm:{_NAME}(?:@{_RANGE})?|{_RANGE}", re.IGNORECASE)
_INSTALL_PATH = re.compile(rf"node_modules/{_NAME}(?:/node_modules/{_NAME})*")
_NEEDS = ("dependencies", "optionalDependencies", "peerDependencies")
_KEPT = ("name", "version", "integrity", "optional", "peer", "os", "cpu", "libc", "peerDependenciesMeta", *_NEEDS)


def is_package_name(name: str) -> bool:
    return re.fullmatch(_NAME, name) is not None


def package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def is_from_registry(spec: object) -> bool:
    return isinstance(spec, str) and _FROM_REGISTRY.fullmatch(spec) is not None


def recipe_for(package: Mapping[str, Any], lock: Mapping[str, Any], wanted: Mapping[str, str]) -> dict[str, object]:
    files: dict[str, object] = {
        "package.json": {"dependencies": wanted, "overrides": _safe_overrides(package.get("overrides"), wanted)}
    }
    locked = {
        path: {key: entry[key] for key in _KEPT if key in entry}
        for path, entry in as_object(lock.get("packages")).items()
        if _INSTALL_PATH.fullmatch(path) and _is_safe(as_object(entry))
    }
    if locked:
        files["package-lock.json"] = {"lockfileVersion": 3, "packages": {"": {"dependencies": wanted}, **locked}}
    return files


def _is_safe(entry: Mapping[str, Any]) -> bool:
    needs = [need for key in _NEEDS for need in as_object(entry.get(key)).items()]
    return (
        is_from_registry(entry.get("version"))
        and is_package_name(str(entry.get("name", "unnamed")))
        and str(entry.get("resolved", "http")).startswith("http")
        and all(is_package_name(name) and is_from_registry(spec) for name, spec in needs)
    )


def _safe_overrides(overrides: object, wanted: Collection[str]) -> dict[str, object]:
    return {
        name: _safe_overrides(spec, wanted) if isinstance(spec, dict) else spec
        for name, spec in as_object(overrides).items()
        if isinstance(spec, dict) or is_from_registry(spec) or (str(spec).startswith("$") and spec[1:] in wanted)
    }
