// The page's address ends in its token, so every request is relative.

export class Refusal extends Error {}

export async function call(action, body = {}) {
  let answer;
  try {
    answer = await (await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(body) })).json();
  } catch {
    throw new Refusal("The preview does not answer. Run `orchestrator code` again.");
  }
  if (answer.error) throw new Refusal(answer.error.message);
  return answer;
}

export function follow(onSection, onConnection) {
  const source = new EventSource("api/events");
  source.onopen = () => onConnection(true);
  source.onerror = () => onConnection(false);
  source.onmessage = ({ data }) => {
    for (const [name, value] of Object.entries(JSON.parse(data))) onSection(name, value);
  };
}
