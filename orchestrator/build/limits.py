"""How large an extension may be."""

from orchestrator.errors import BuildError

MAX_FILES = 20_000
MAX_BYTES = 500_000_000


def too_many(what: str) -> BuildError:
    return BuildError(
        "limit-exceeded",
        f"The extension has more than the limit of {MAX_FILES:,} {what}: keep only what the browser needs in it.",
    )


def too_large() -> BuildError:
    return BuildError(
        "limit-exceeded",
        f"The extension is over the limit of {MAX_BYTES / 1e6:g} MB unpacked: keep only what the browser needs in it.",
    )


class Budget:
    """Counts as an extension is listed, so that the refusal comes before anything is read."""

    def __init__(self) -> None:
        self._files = 0
        self._folders = 0
        self._bytes = 0

    def add_file(self, size: int) -> None:
        self.add_files(1, size)

    def add_files(self, number: int, size: int) -> None:
        self._files += number
        self._bytes += size
        if self._files > MAX_FILES:
            raise too_many("files")
        if self._bytes > MAX_BYTES:
            raise too_large()

    def add_folder(self) -> None:
        """Links to folders can multiply a small tree without adding one file."""
        self._folders += 1
        if self._folders > MAX_FILES:
            raise too_many("folders")
