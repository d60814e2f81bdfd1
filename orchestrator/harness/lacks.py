"""What a user's browser has and ours has not: a login, devices, native messaging hosts and a desktop."""

import re
from dataclasses import dataclass

from engines.events import Journal, Problem
from manifest_adapters.code import Code
from orchestrator.build.package import Build

_LINES_BEFORE, _LONGEST_LINE = 3, 300


@dataclass(frozen=True)
class _Lack:
    """`said` is how the browsers put it. `used` is in the code that needs it, for errors that do not say."""

    sentence: str
    said: str
    used: str
    always_says: bool = False


_LACKS = (
    _Lack(
        "No native messaging host runs here.",
        r"native messaging host|No such native application|Native host has exited",
        r"connectNative|sendNativeMessage",
    ),
    _Lack(
        "Nobody is signed in to this browser.",
        r"not signed in|turned off browser signin|did not approve access|[Uu]ser (interaction|cancelled or denied)",
        r"getAuthToken|launchWebAuthFlow",
    ),
    _Lack(
        "This browser has no camera, microphone, graphics card or other device.",
        r"Requested device not found|No device selected|Could not start (audio|video) source",
        r"navigator\.(gpu|hid|usb|serial|bluetooth)|get(User|Display)Media|chooseDesktopMedia",
    ),
    _Lack(
        "This browser has no desktop, with its icons and file dialogs.",
        r"Icon not found|user aborted a request",
        r"getFileIcon|show(OpenFile|SaveFile|Directory)Picker",
    ),
    _Lack(
        "Nobody answers this browser's own prompt for reading the clipboard.",
        r"Read permission denied",
        r"clipboard\.read",
        always_says=True,
    ),
    _Lack("The user has not allowed user scripts in this browser.", r"userScripts", r"\.userScripts\."),
)


def lack_behind(problem: Problem, build: Build, journal: Journal) -> str | None:
    """The sentence for what is lacking, if the extension uses that and it may have caused the error."""
    calls, nearby = list(journal.calls), _code_before(problem, build)
    for lack in _LACKS:
        own = [call for call in calls if re.search(lack.used, call.name)]
        is_its_refusal = any(call.error and call.error in problem.message for call in own)
        has_lost_port = _OF_A_PORT.search(problem.message) and any(
            "connectNative" in call.name and call.place.source == problem.place.source for call in own
        )
        may_be_so = re.search(lack.said, problem.message) or (not nearby and _is_bare_object(problem))
        if is_its_refusal or has_lost_port or (not lack.always_says and re.search(lack.used, nearby)):
            return lack.sentence
        if may_be_so and Code.of(build.files).has(lack.used):
            return lack.sentence
    return None


_OF_A_PORT = re.compile(r"disconnected port|lastError|postMessage")


def _is_bare_object(problem: Problem) -> bool:
    """A device's refusal is often no `Error`, and so has no place."""
    return (
        re.search(r"^Uncaught (\(in promise\) )?\{|uncaught exception: (Object|\[object)", problem.message) is not None
    )


def _code_before(problem: Problem, build: Build) -> str:
    place = problem.place
    if not (place.file and place.line and place.file in build.files):
        return ""
    *before, own = build.files[place.file].decode(errors="replace").split("\n")[: place.line][-_LINES_BEFORE:]
    if len(own) > _LONGEST_LINE:
        return own[max((place.column or 0) - _LONGEST_LINE // 2, 0) :][: _LONGEST_LINE // 2 + 40]
    return "\n".join([*(line[-_LONGEST_LINE:] for line in before), own])
