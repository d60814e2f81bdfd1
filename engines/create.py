"""Make an engine by name, importing only its driver."""

from engines.base import Engine, EngineName


def create_engine(name: EngineName, patience: float) -> Engine:
    if name == "chromium":
        from engines.chromium.engine import ChromiumEngine

        return ChromiumEngine(patience)
    from engines.firefox.engine import FirefoxEngine

    return FirefoxEngine(patience)
