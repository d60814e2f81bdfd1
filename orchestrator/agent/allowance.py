"""The user's allowance of model calls, shared by all their workspaces and processes."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, timedelta

from engines.posix import locked
from orchestrator.agent.settings import whole_number
from orchestrator.errors import Refusal
from orchestrator.workspace.access import data_folder
from orchestrator.workspace.state import write_private

FORMAT = 1
DAILY_CALLS = "ORCHESTRATOR_DAILY_CALLS"
MONTHLY_CALLS = "ORCHESTRATOR_MONTHLY_CALLS"
TOKEN_CEILING = 2_000_000
TURN_CALL_CAP = 40


@dataclass(frozen=True)
class Spent:
    calls: int = 0
    input_tokens: int = 0
    generated_tokens: int = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.generated_tokens + other.generated_tokens,
        )


@dataclass(frozen=True)
class Period:
    spent: Spent
    call_limit: int
    resets: date

    @property
    def reset_time(self) -> str:
        return f"{self.resets} 00:00 UTC"


@dataclass(frozen=True)
class Standing:
    day: Period
    month: Period

    @property
    def lock(self) -> Refusal | None:
        """Why the next call would be refused. The month comes first, since it lasts longest."""
        for code, period, when, variable in (
            ("MONTHLY_CEILING", self.month, "this month", MONTHLY_CALLS),
            ("DAILY_CEILING", self.day, "today", DAILY_CALLS),
        ):
            if period.spent.calls >= period.call_limit:
                return Refusal(
                    code,
                    f"The ceiling of {period.call_limit:,} model calls {when} is reached. It resets at "
                    f"{period.reset_time}, and {variable} sets it. Every command still works.",
                )
        if self.day.spent.generated_tokens > TOKEN_CEILING:
            return Refusal(
                "TOKEN_CEILING",
                f"The model has generated more than {TOKEN_CEILING:,} tokens today. That resets at "
                f"{self.day.reset_time}. Every command still works.",
            )
        return None


class Allowance:
    def __init__(self, env: Mapping[str, str], now: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self._daily = whole_number(env, DAILY_CALLS, 500)
        self._monthly = whole_number(env, MONTHLY_CALLS, 5_000)
        self._now = now
        self.file = data_folder(env) / "allowance.json"

    def standing(self) -> Standing:
        return self._standing(self._read(), self._today())

    def spend_unit(self) -> None:
        """Before the call is made, so that no crash gives a free one. A refusal spends nothing."""
        with self._changing() as days:
            today = self._today()
            if refusal := self._standing(days, today).lock:
                raise refusal
            days[today] = days.get(today, Spent()) + Spent(calls=1)

    def add_tokens(self, input_tokens: int, generated_tokens: int) -> None:
        with self._changing() as days:
            today = self._today()
            days[today] = days.get(today, Spent()) + Spent(0, input_tokens, generated_tokens)

    def _today(self) -> date:
        return self._now().astimezone(UTC).date()

    def _standing(self, days: Mapping[date, Spent], today: date) -> Standing:
        first = today.replace(day=1)
        month = sum((spent for day, spent in days.items() if day.replace(day=1) == first), Spent())
        return Standing(
            Period(days.get(today, Spent()), self._daily, today + timedelta(days=1)),
            Period(month, self._monthly, (first + timedelta(days=31)).replace(day=1)),
        )

    @contextmanager
    def _changing(self) -> Iterator[dict[date, Spent]]:
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(self.file.with_suffix(".lock")):
                days = self._read()
                yield days
                stored = {day.isoformat(): asdict(spent) for day, spent in sorted(days.items())}
                write_private(self.file, {"format": FORMAT, "days": stored})
        except OSError as error:
            raise self._unusable(error) from error

    def _read(self) -> dict[date, Spent]:
        try:
            stored = json.loads(self.file.read_bytes())
            if stored["format"] > FORMAT:
                raise Refusal(
                    "newer-format",
                    f"{self.file} has format {stored['format']}, and this reads {FORMAT}: upgrade orchestrator.",
                )
            # Adding to nothing shows that each count is a number.
            return {date.fromisoformat(day): Spent() + Spent(**spent) for day, spent in stored["days"].items()}
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise self._unusable(error) from error
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Refusal(
                "allowance-damaged", f"{self.file} is damaged. Remove it, and the counts start again from zero."
            ) from None

    def _unusable(self, error: OSError) -> Refusal:
        return Refusal(
            "allowance-unusable",
            f"The allowance cannot be kept in {self.file.parent} ({error.strerror}): "
            "mend that, or name another folder in ORCHESTRATOR_DATA.",
        )
