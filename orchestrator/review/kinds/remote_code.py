"""Code that the package can load from a server, whether or not a run came to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import parts_of, string_value, text_of
from manifest_adapters.shapes import strings_at
from orchestrator.build.kinds import is_for_development
from orchestrator.build.links.markup import read_page
from orchestrator.lint.findings import Level
from orchestrator.lint.scripts.names import FUNCTIONS, ancestors, member_name
from orchestrator.lint.scripts.script import field
from orchestrator.review.code.flow import UNKNOWN, Flow, arguments_of, assigned_to, call_of, callee_name, receiver_of
from orchestrator.review.code.package import Package
from orchestrator.review.contacts import is_local
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding, Site
from orchestrator.text import shortened

KIND = "remote-code"

_REMOTE = re.compile(rf"\s*(https?://[^/\s]|{UNKNOWN}?//[\w-]+\.\w)", re.IGNORECASE)
_SCRIPT_URL = r"""https?://[\w.-]+/[\w@./+~%-]*\.m?js(?=[?"'`])"""
_TAG_IN_TEXT = r"""<script\b[^<>]{0,200}?\bsrc=\\?["']?(?:https?:)?//[\w-]+\.\w"""
_SCRIPT_TAG = re.compile(r"""<script\b[^<>]*?\bsrc=\\?["']?((?:https?:)?//[^\s"'\\>]+)""")
_IMPORT_MAP = re.compile(rb"<script[^>]+importmap[^>]*>[^<]*?\"(https?://[^\"]+)\"\s*[,}]", re.IGNORECASE)
# Libraries name their own files on these, in messages and licences.
_SHOWS_SOURCES = re.compile(r"https?://(www\.)?(github\.com|gitlab\.com|npmjs\.com|[\w-]+\.wikipedia\.org)/")
_OF_THE_PROJECT = re.compile(
    r"(^|/)(docs?|(web)?site|www|demos?|examples?|samples?|tools|tasks|build|store|\w*tests?\w*)/|(^|/)(make|build|gulpfile)\."
)
_LOADERS = ("import", "importScripts", "Worker", "SharedWorker", "addModule", "getScript")
_EVALUATORS = ("eval", "Function", "instantiate", "instantiateStreaming", "compileStreaming")
_READS_A_REPLY = ("then", "text", "json", "arrayBuffer", "blob", "createObjectURL")
_LONGEST_URL, _LONGEST_CHAIN = 160, 8


@dataclass(frozen=True)
class _Load:
    """`file` is in the package. `how` is a sentence with {} for the address."""

    url: str
    file: str
    site: Site
    how: str
    is_certain: bool = True


def findings(evidence: Evidence) -> Iterator[Finding]:
    package = evidence.package
    loads = [*_in_pages(package), *_Scripts(package).loads()]
    loads += _seen(evidence, {_host(load.url) for load in loads if load.is_certain})
    told: set[tuple[str, str]] = set()
    for load in sorted(loads, key=lambda load: not load.is_certain):
        key = load.site.file, "" if _is_projects(load.file, package) else re.split(f"[?{UNKNOWN}]", load.url)[0]
        is_sandboxed = load.file in package.sandboxed
        # The Chrome Web Store exempts a sandboxed page. Mozilla's rule names no exemption.
        if key not in told and not (is_sandboxed and package.family == "chromium"):
            told.add(key)
            yield _finding(load, package, is_certain=load.is_certain and not (is_sandboxed or is_local(load.url)))


def _finding(load: _Load, package: Package, *, is_certain: bool) -> Finding:
    message = load.how.format(shortened(re.sub(f"{UNKNOWN}+", UNKNOWN, load.url.strip()), _LONGEST_URL))
    mend = "Put a copy of that script into the package, or remove the code that loads it."
    if load.site.package:
        message += f" It is part of the npm package {load.site.package}."
        mend = f"Use a build of {load.site.package} that is made for extensions, or have the bundler drop that code."
    if load.file in package.build.compiled.files and load.file not in package.build.users:
        mend = f"If {load.file} is not needed, name it under `exclude` in orchestrator.toml. Otherwise: {mend}"
    level: Level = "error" if is_certain and not _is_projects(load.file, package) else "warning"
    return Finding.at(load.site, KIND, level, message, f"{mend} Code that never runs counts too.")


def _is_projects(file: str, package: Package) -> bool:
    """Such as its web site or a build script. An author who zips the folder in a way of their own leaves it out."""
    is_named_so = is_for_development(file) or bool(_OF_THE_PROJECT.search(file))
    return is_named_so and not package.build.source.is_finished and file not in package.build.users


def _host(url: str) -> str:
    return re.split("[/?]", url.partition("//")[2])[0]


def _in_pages(package: Package) -> Iterator[_Load]:
    for page in package.pages:
        content = package.build.files[page]
        for link in read_page(content).links:
            if link.kind in ("classic", "module") and _REMOTE.match(link.url):
                yield _Load(link.url, page, package.site_in(page, link.start), "The page loads the script {}.")
        for found in _IMPORT_MAP.finditer(content):
            site = package.site_in(page, found.start(1))
            yield _Load(found[1].decode(errors="replace"), page, site, "The page's import map leads to {}.")
    for key in ("background.scripts.[]", "background.page", "background.service_worker"):
        for key_path, url in strings_at(package.manifest, key):
            if _REMOTE.match(url):
                yield _Load(url, "", package.site_of_key(*key_path), "The background is loaded from {}.")


def _seen(evidence: Evidence, known_hosts: set[str]) -> Iterator[_Load]:
    """A run shows an address that the code works out, but not whether a sandboxed page asked for it."""
    package = evidence.package
    for contact in evidence.contacts:
        if contact.is_for_code and urlsplit(contact.url).netloc not in known_hosts:
            how = f"It asked for the script {{}} {contact.when.replace('{', '{{').replace('}', '}}')}."
            is_certain = contact.is_certain and not package.sandboxed
            yield _Load(contact.url, "", evidence.site_naming(contact.host), how, is_certain)


class _Scripts:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._flow = Flow(package)

    def loads(self) -> Iterator[_Load]:
        yield from self._imports()
        yield from self._evaluated_replies()
        yield from self._script_elements()
        yield from self._tags_in_text()

    def _load(self, url: str, node: Node, how: str, *, is_certain: bool = True) -> _Load:
        return _Load(url, self._package.file_of(node), self._package.site_of(node), how, is_certain)

    def _remote(self, address: Node, how: str) -> list[_Load]:
        return [self._load(one.value, one.node, how) for one in self._flow.texts(address) if _REMOTE.match(one.value)]

    def _calls(self, *names: str) -> Iterator[Node]:
        found = (node for name in names for node in self._package.find(rf"({name})\s*\("))
        return filter(None, map(call_of, found))

    def _imports(self) -> Iterator[_Load]:
        how = "The code loads the script {}."
        for call in self._calls(*_LOADERS):
            is_a_method = callee_name(call) == "import" and receiver_of(call)
            addresses = arguments_of(call) if callee_name(call) == "importScripts" else arguments_of(call)[:1]
            for address in () if is_a_method else addresses:
                yield from self._remote(address, how)
        for keyword in ("from", "import"):
            for quote in self._package.find(rf"""{keyword}\s*(["'])(?:https?:)?//"""):
                if (string := quote.parent) and string.parent and field(string.parent, "source") == string:
                    yield from self._remote(string, how)

    def _evaluated_replies(self) -> Iterator[_Load]:
        codes = [code for call in self._calls(*_EVALUATORS) if _evaluates(call) for code in arguments_of(call)]
        passed_on = (name.parent.parent for name in self._package.find(r"then\(\s*(eval)\s*\)") if name.parent)
        codes += filter(None, (receiver_of(call) for call in passed_on if call))
        for code in codes:
            yield from self._fetched(code, _LONGEST_CHAIN)

    def _fetched(self, code: Node, steps: int) -> Iterator[_Load]:
        """If it is made of a server's reply."""
        for value in self._flow.values(code) if steps else ():
            name = callee_name(value) if value.type == "call_expression" else None
            if name == "fetch":
                for address in arguments_of(value)[:1]:
                    yield from self._remote(address, "The code runs what it fetches from {}.")
            elif member_name(value) in ("responseText", "response"):
                yield from self._opened_near(value)
            elif source := self._made_from(value, name):
                yield from self._fetched(source, steps - 1)

    def _made_from(self, value: Node, called: str | None) -> Node | None:
        if called in _READS_A_REPLY:
            return receiver_of(value) if called != "createObjectURL" else next(iter(arguments_of(value)), None)
        if value.type == "member_expression":
            return field(value, "object")
        binding = self._flow.binding_of(value) if value.type == "identifier" else None
        holder = next(ancestors(binding), None) if binding else None
        function = holder.parent if holder and holder.type == "formal_parameters" else holder
        call = function.parent.parent if function and function.type in FUNCTIONS and function.parent else None
        return receiver_of(call) if call and callee_name(call) == "then" else None

    def _opened_near(self, reply: Node) -> Iterator[_Load]:
        request = field(reply, "object")
        binding = self._flow.binding_of(request) if request else None
        scope = (
            next((one for one in ancestors(binding) if one.type in (*FUNCTIONS, "program")), None) if binding else None
        )
        if request and scope:
            opened = self._package.find(rf"{re.escape(text_of(request))}\.(open)\(", within=scope)
            for call in filter(None, map(call_of, opened)):
                for address in arguments_of(call)[1:2]:
                    yield from self._remote(address, "The code runs what it fetches from {}.")

    def _script_elements(self) -> Iterator[_Load]:
        files_with_unread_addresses: set[str] = set()
        for element, name, value in self._properties_set():
            if not self._is_script(element):
                continue
            loads = self._remote(value, "The code adds a script element for {}.") if name == "src" else []
            yield from loads or self._fetched(value, _LONGEST_CHAIN)
            may_be_remote = name == "src" and not loads and "getURL" not in text_of(value)
            if may_be_remote and any(one.value == UNKNOWN for one in self._flow.texts(value)):
                files_with_unread_addresses.add(self._package.file_of(element))
        how = "The code names the script {}, and adds script elements whose addresses cannot be read from it."
        for node in self._package.find(_SCRIPT_URL) if files_with_unread_addresses else ():
            is_alone = re.fullmatch(r"https?://\S+", url := text_of(node)) and not _SHOWS_SOURCES.match(url)
            if is_alone and self._package.file_of(node) in files_with_unread_addresses:
                yield self._load(url, node, how, is_certain=False)

    def _properties_set(self) -> Iterator[tuple[Node, str, Node]]:
        """Each element, with its property and that one's value."""
        for name in self._package.find(r"\.(src|text|textContent|innerHTML)\s*=[^=]"):
            element = field(name.parent, "object") if name.parent else None
            if element and (value := assigned_to(name)) and (text_of(name) == "src" or "script" in _near(name)):
                yield element, text_of(name), value
        for name in self._package.find(r"""(setAttribute)\(\s*["'`]src["'`]"""):
            if (call := call_of(name)) and (element := receiver_of(call)):
                yield from ((element, "src", value) for value in arguments_of(call)[1:2])
        for name in self._package.find(r"""Object\.(assign)\(\s*[\w$.]+createElement\("""):
            element, *objects = arguments_of(call) if (call := call_of(name)) else [name]
            pairs = (pair for one in objects for pair in parts_of(one) if text_of(field(pair, "key") or pair) == "src")
            yield from ((element, "src", field(pair, "value") or pair) for pair in pairs)

    def _is_script(self, element: Node) -> bool:
        calls = (one for one in self._flow.values(element) if callee_name(one).startswith("createElement"))
        tags = (text.value for call in calls for tag in arguments_of(call)[:2] for text in self._flow.texts(tag))
        return any(tag.lower() == "script" for tag in tags)

    def _tags_in_text(self) -> Iterator[_Load]:
        """Only `document.write` is sure to run one. Other text may be shown to the user, or saved."""
        how = "The code holds a script tag for {}."
        for call in filter(None, map(call_of, self._package.find(r"document\.(write(?:ln)?)\("))):
            texts = (text.value for markup in arguments_of(call) for text in self._flow.texts(markup))
            yield from (self._load(url, call, how) for text in texts for url in _SCRIPT_TAG.findall(text))
        for node in self._package.find(_TAG_IN_TEXT):
            urls = _SCRIPT_TAG.findall(string_value(node) or text_of(node)) if node.type != "regex_pattern" else []
            yield from (self._load(url, node, how, is_certain=False) for url in urls)


def _evaluates(call: Node) -> bool:
    receiver = text_of(receiver_of(call))
    return receiver == "WebAssembly" or (
        callee_name(call) in ("eval", "Function") and receiver in ("", "window", "self", "globalThis")
    )


def _near(node: Node) -> str:
    """The start of the function around it. Most text is set on other elements, which this rules out quickly."""
    around = next((one for one in ancestors(node) if one.type in (*FUNCTIONS, "program")), node)
    return text_of(around).lower() if around.end_byte - around.start_byte < 20_000 else ""
