"""What a failed model call means to the user."""

from pydantic_ai import exceptions as failed

from orchestrator.agent.settings import CONTEXT, MODEL, TIMEOUT, URL, ModelChoice
from orchestrator.errors import Refusal

TOO_LONG = "model-context"
REJECTED = "model-rejected"
_PASSING = ("model-busy", "model-unavailable", "model-dropped")
_MOST_QUOTED = 400


class ModelFailure(Refusal):
    def __init__(self, code: str, cause: str, advice: str, retry_after: float | None = None) -> None:
        super().__init__(code, f"{cause} {advice}")
        self.cause = cause
        self.retry_after = retry_after

    @property
    def may_pass(self) -> bool:
        return self.code in _PASSING


def dropped(choice: ModelChoice) -> ModelFailure:
    return ModelFailure("model-dropped", f"The answer from {choice.host} broke off.", "Ask again to go on.")


def explain(error: Exception, choice: ModelChoice, said: str) -> ModelFailure:
    """`said` is the server's own words, with keys already hidden: cutting a key short would disguise it."""
    host, said = choice.host, " ".join(said.split())[:_MOST_QUOTED].rstrip(".")
    status = f" {error.status_code}" if isinstance(error, failed.ModelHTTPError) else ""
    answered, wait = f"{host} answered{status}: {said}.", getattr(error, "retry_after", None)
    match error:
        case failed.ModelTimeoutError():
            silence = f"{host} timed out: nothing came for {choice.timeout} s."
            return ModelFailure("model-timeout", answered if status else silence, f"Ask again, or raise {TIMEOUT}.")
        case failed.ModelConnectionError(phase="connect" | "pool"):
            return ModelFailure("model-unreachable", f"{host} cannot be reached.", f"Check the network, and {URL}.")
        case failed.ModelConnectionError():
            return dropped(choice)
        case failed.ModelQuotaExceededError():
            return ModelFailure("model-quota", answered, "Add credit to the provider's account.")
        case failed.ModelRateLimitError():
            return ModelFailure("model-busy", answered, "Wait a little, and ask again.", wait)
        case failed.ModelUnavailableError() | failed.ModelServerError():
            return ModelFailure("model-unavailable", answered, "Wait a little, and ask again.", wait)
        case failed.ModelAuthenticationError():
            return ModelFailure("model-key", answered, f"Check {choice.key_variable}.")
        case failed.ModelNotFoundError():
            return ModelFailure("model-not-found", answered, f"Check {MODEL}, and {URL}, which often ends in /v1.")
        case failed.ModelContextWindowExceededError():
            return ModelFailure(TOO_LONG, answered, f"Set {CONTEXT} to the model's context, in tokens.")
        case failed.ModelRequestRejectedError():
            return ModelFailure(REJECTED, answered, "Check that the model takes tools, or start a new conversation.")
    return ModelFailure(
        "model-error",
        f"{host} gave no answer that can be used{status and f' ({status.strip()})'}: {said}.",
        f"Check {URL}.",
    )


def words_of(error: Exception) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or getattr(error, "message", error))
