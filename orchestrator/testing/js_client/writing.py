"""Writes the npm package: the files of `package/`, and what is generated from the registry."""

import json
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import TypeAdapter

from orchestrator import __version__
from orchestrator.commands.registry import Catalog, Command
from orchestrator.commands.replies.table import reply_schemas
from orchestrator.commands.syntax.grammar import positionals, repeats
from orchestrator.errors import UsageError
from orchestrator.parameters import Parameter, parameters_of
from orchestrator.reply import Reply
from orchestrator.testing.js_client.protocol import PROTOCOL, Choices, runnable
from orchestrator.testing.js_client.typescript import block, camel_case, commented, type_of

_PACKAGE = Path(__file__).parent / "package"
_MANIFEST = "package.json"
_GENERATED = f"// Written by `orchestrator js-client` {__version__}. Run that again, and do not edit this.\n"
# The installation decides these for all its actions.
_OF_THE_INSTALLATION = ("engine", "headed")


def write_package(commands: Catalog, folder: Path, written: str) -> Reply:
    files = {path.relative_to(_PACKAGE).as_posix(): path.read_text("utf-8") for path in _PACKAGE.rglob("*.*")}
    manifest = {**json.loads(files[_MANIFEST]), "version": __version__}
    files[_MANIFEST] = json.dumps(manifest, indent=2) + "\n"
    files["commands.js"] = _GENERATED + _table(commands)
    files["types/commands.d.ts"] = _GENERATED + _declarations(commands)
    try:
        if folder.exists() and any(folder.iterdir()) and _name_in(folder / _MANIFEST) != manifest["name"]:
            raise UsageError("cannot-write", f"--out names {written}, which holds other files. Name a new folder.")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
    except OSError as error:
        raise UsageError("cannot-write", f"--out names {written}: {error.strerror}. Name a new folder.") from None
    # npm takes a bare `e2e/client` for a repository on GitHub.
    local = written if written.startswith(("/", "./", "../")) else f"./{written}"
    lines = [
        f"Wrote the package {manifest['name']} to {written}. Its README shows how to use it. To install it:",
        f"  npm install --save-dev vitest {shlex.quote(local)}",
    ]
    return Reply("\n".join(lines), {"out": written, "name": manifest["name"], "files": sorted(files)})


def _name_in(manifest: Path) -> object:
    try:
        return json.loads(manifest.read_bytes())["name"]
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _actions(commands: Catalog) -> dict[str, Command]:
    """By their methods' names: `preview-fill-sync` is `fillSync`."""
    return {camel_case(name.removeprefix("preview-")): one for name, one in commands.items() if one.traits.action}


def _table(commands: Catalog) -> str:
    rows = [
        f"{method}: {json.dumps([command.name, *(parameter.name for parameter in positionals(command))])},"
        for method, command in _actions(commands).items()
    ]
    about = "// Each method's command, and the names of its positional arguments."
    return f"\nexport const PROTOCOL = {PROTOCOL};\n\n{about}\nexport const ACTIONS = {block(rows)};\n"


def _declarations(commands: Catalog) -> str:
    offered = runnable(commands)
    replies = reply_schemas([*offered.values(), *_actions(commands).values()])
    named = [
        commented(schema.get("description"), f"export type {name} = {type_of(schema)};")
        for name, schema in replies.named.items()
    ]
    methods = [
        signature
        for method, command in _actions(commands).items()
        for signature in _signatures(method, command, type_of(replies.in_one_browser[command.name]))
    ]
    whole = [
        commented(
            command.help,
            f'"{name}": '
            + block([f"arguments: {_options(command.parameters)};", f"reply: {type_of(replies.whole[name])};"])
            + ";",
        )
        for name, command in offered.items()
    ]
    parts = [
        commented("The JSON of the replies.", f"export namespace Reply {block(named)}"),
        commented(Choices.__doc__, f"export interface Choices {_options(parameters_of(Choices))}"),
        commented("Each action, in one browser.", f"export interface Actions {block(methods)}"),
        commented("Each command that `run` takes.", f"export interface Commands {block(whole)}"),
    ]
    return "".join(f"\n{part}\n" for part in parts)


def _signatures(method: str, command: Command, reply: str) -> Iterator[str]:
    """One for each number of positional arguments, since the options come last however many there are."""
    declared = positionals(command)
    flags = [one for one in command.parameters if one not in declared and one.name not in _OF_THE_INSTALLATION]
    options = [f"options{'?' * (not any(one.required for one in flags))}: {_options(flags)}"] if flags else []
    optional = [one for one in declared if _may_be_left_out(one)]
    for count in range(len(optional) + 1):
        given = [f"{camel_case(one.name)}: {_type(one)}" for one in declared if one not in optional[count:]]
        yield commented(command.help, f"{method}({', '.join([*given, *options])}): Promise<{reply}>;")


def _may_be_left_out(positional: Parameter) -> bool:
    """One that follows an optional argument has the default None though it is needed, which its metavar shows."""
    is_bracketed = (positional.about.metavar or "[").startswith("[")
    return not positional.required and (positional.default is not None or is_bracketed)


def _options(parameters: Iterable[Parameter]) -> str:
    return block(
        [
            commented(one.about.help, f"{camel_case(one.name)}{'?' * (not one.required)}: {_type(one)};")
            for one in parameters
        ]
    )


def _type(parameter: Parameter) -> str:
    """Leaving an argument out says what null would. One string stands for a list of one."""
    written = type_of(TypeAdapter(parameter.type).json_schema()).removesuffix(" | null")
    return f"string | {written}" if repeats(parameter) else written
