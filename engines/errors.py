"""What an engine can refuse, each with the code that users see."""


class EngineError(Exception):
    code = "engine-error"


class BrowserUnavailable(EngineError):
    """A fault of the machine, which says nothing about the extension."""


class MissingProgram(BrowserUnavailable):
    code = "browser-missing"


class UnsupportedSystem(BrowserUnavailable):
    code = "unsupported-system"


class SetupFailed(BrowserUnavailable):
    code = "setup-failed"


class LaunchFailed(BrowserUnavailable):
    code = "launch-failed"


class BrowserDied(BrowserUnavailable):
    code = "browser-died"


class Stalled(BrowserUnavailable):
    """No answer came in time, and nothing shows that the extension is the cause."""

    code = "browser-stalled"


class UnsupportedBrowser(BrowserUnavailable):
    code = "browser-unsupported"


class DiskFull(BrowserUnavailable):
    code = "disk-full"


class NotResponding(EngineError):
    code = "surface-not-responding"


class SurfaceNotOpen(EngineError):
    code = "surface-not-open"


class SurfaceUnreachable(EngineError):
    code = "surface-unreachable"


class NavigationFailed(EngineError):
    code = "navigation-failed"


class ScriptFailed(EngineError):
    code = "eval-failed"


class BadSelector(EngineError):
    code = "bad-selector"


class NoMatch(EngineError):
    code = "no-match"


class StaleUid(EngineError):
    code = "stale-uid"


class NotInteractable(EngineError):
    code = "not-interactable"


def error_for(code: str, message: str) -> EngineError:
    """The error that a script in the browser has named by its code."""
    kinds = (kind for kind in globals().values() if isinstance(kind, type) and issubclass(kind, EngineError))
    return next((kind for kind in kinds if kind.code == code), EngineError)(message)
