// The page's address ends in its token, so every request is relative.

export class Refusal extends Error {
  code = "";
}

export async function call(action, body = {}) {
  let answer;
  try {
    answer = await (await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(body) })).json();
  } catch {
    throw new Refusal("The preview does not answer. Run `orchestrator code` again.");
  }
  if (answer.error) throw Object.assign(new Refusal(answer.error.message), { code: answer.error.code });
  return answer;
}

/** A browser allows six connections to a server, so of the tabs out of sight only the oldest keeps its stream. */
export function follow(onSection, onConnection) {
  let source = null;
  let oldest = false;

  function adjust() {
    if (document.hidden && !oldest) {
      source?.close();
      source = null;
    } else if (!source) {
      onSection("check", "checking");
      source = new EventSource("api/events");
      source.onopen = () => onConnection(true);
      source.onerror = () => onConnection(false);
      source.onmessage = ({ data }) => {
        for (const [name, value] of Object.entries(JSON.parse(data))) onSection(name, value);
      };
    }
  }

  const untilClosed = () => {
    oldest = true;
    adjust();
    return new Promise(() => {});
  };
  navigator.locks.request(location.pathname, untilClosed).catch(untilClosed);
  document.addEventListener("visibilitychange", adjust);
  adjust();
}
