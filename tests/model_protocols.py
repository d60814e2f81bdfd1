"""The three wire protocols of the scripted model: how each one's requests read, and its streamed events."""

import base64
import json
import re
from dataclasses import dataclass

_PIECE = 12
_INPUT_TOKENS = 11
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_FINISHED = ("whole", "length")


@dataclass(frozen=True)
class Item:
    """`kind` is system, user, assistant, thought, call, result or image."""

    kind: str
    text: str
    id: str | None = None


@dataclass(frozen=True)
class Request:
    headers: dict
    body: dict
    items: list

    def of(self, *kinds):
        return [item.text for item in self.items if item.kind in kinds]

    @property
    def results(self):
        return self.of("result")

    @property
    def prompts(self):
        return self.of("user")

    @property
    def images(self):
        return [base64.b64decode(image.rpartition(",")[2]) for image in self.of("image")]

    @property
    def text(self):
        """All of the conversation, without the guide."""
        return "\n".join(self.of("user", "assistant", "call", "result"))

    @property
    def tools(self):
        return {tool.get("function", tool)["name"]: tool.get("function", tool) for tool in self.body.get("tools", [])}

    def check(self):
        """What providers insist on."""
        assert self.body["stream"] is True
        assert len(self.tools) <= 128 and all(map(_TOOL_NAME.fullmatch, self.tools))
        items = [item for item in self.items if item.kind != "system"]
        assert items[0].kind == "user", "the conversation must start with the user"
        assert items[-1].kind in ("user", "result", "image"), "the conversation must end with the user or a result"
        waiting, seen = set(), set()
        for item in items:
            assert item.text.strip(), f"an empty {item.kind}"
            if item.kind == "call":
                assert isinstance(json.loads(item.text), dict) and item.id not in seen, f"a bad call: {item}"
                waiting.add(item.id)
                seen.add(item.id)
            elif item.kind == "result":
                assert item.id in waiting, f"a result with no call: {item}"
                waiting.remove(item.id)
            elif item.kind == "user":
                assert not waiting, f"calls with no result: {waiting}"
        assert not waiting, f"calls with no result: {waiting}"


def _pieces(text):
    size = max(_PIECE, len(text) // 20)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _signed(thought):
    return base64.b64encode(thought.encode()).decode()


def _content(role, content):
    for block in [{"text": content}] if isinstance(content, str) else content or []:
        kind = block.get("type", "text")
        if kind == "tool_use":
            yield Item("call", json.dumps(block["input"]), block["id"])
        elif kind == "thinking":
            yield Item("thought", block["thinking"], block["signature"])
        elif kind == "tool_result":
            text = "".join(item.text for item in _content(role, block["content"]))
            yield Item("result", text, block["tool_use_id"])
        elif kind == "image":
            yield Item("image", block["source"]["data"])
        elif "image_url" in block:
            yield Item("image", block["image_url"]["url"] if kind == "image_url" else block["image_url"])
        else:
            yield Item("system" if role == "developer" else role, block["text"])


class ChatCompletions:
    @staticmethod
    def check(request):
        assert all(tool["parameters"]["type"] == "object" for tool in request.tools.values())

    @staticmethod
    def read(body):
        for message in body["messages"]:
            if message["role"] == "tool":
                yield Item("result", message["content"], message["tool_call_id"])
            else:
                yield from _content(message["role"], message.get("content"))
                for made in message.get("tool_calls", []):
                    yield Item("call", made["function"]["arguments"], made["id"])

    @staticmethod
    def events(step, prefix):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1700000000, "model": "scripted"}

        def chunk(finish_reason=None, **delta):
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

        yield chunk(role="assistant")
        yield from (chunk(content=piece) for piece in _pieces(step.text))
        for index, (name, arguments) in enumerate(step.calls):
            made = {"index": index, "id": f"{prefix}{index}", "type": "function"}
            yield chunk(tool_calls=[{**made, "function": {"name": name, "arguments": ""}}])
            for piece in _pieces(arguments):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        if step.ending in _FINISHED:
            yield chunk("length" if step.ending == "length" else "tool_calls" if step.calls else "stop")
            if step.tokens is not None:
                usage = {"prompt_tokens": _INPUT_TOKENS, "completion_tokens": step.tokens}
                yield {**head, "choices": [], "usage": {**usage, "total_tokens": sum(usage.values())}}
            yield "[DONE]"


class Messages:
    @staticmethod
    def check(request):
        assert request.headers["anthropic-version"] and request.body["max_tokens"] > 0
        for tool in request.tools.values():
            assert tool["input_schema"]["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & {
                *tool["input_schema"]
            }
        for item in request.items:
            assert item.kind != "thought" or item.id == _signed(item.text), "a thinking block was changed"
        for message in request.body["messages"]:
            kinds = [block["type"] for block in message["content"]]
            assert kinds == sorted(kinds, key="tool_result".__ne__), "results must come first in their message"

    @staticmethod
    def read(body):
        yield from _content("system", body.get("system"))
        for message in body["messages"]:
            yield from _content(message["role"], message["content"])

    @staticmethod
    def events(step, prefix):
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        usage = {"input_tokens": _INPUT_TOKENS, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}}
        blocks = [({"type": "text", "text": ""}, "text_delta", "text", step.text)] if step.text else []
        if step.thought:
            blocks.insert(
                0, ({"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", step.thought)
            )
        for index, (name, arguments) in enumerate(step.calls):
            block = {"type": "tool_use", "id": f"{prefix}{index}", "name": name, "input": {}}
            blocks.append((block, "input_json_delta", "partial_json", arguments))
        for index, (block, kind, key, whole) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for piece in _pieces(whole):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
            if key == "thinking":
                signature = {"type": "signature_delta", "signature": _signed(whole)}
                yield {"type": "content_block_delta", "index": index, "delta": signature}
            yield {"type": "content_block_stop", "index": index}
            yield {"type": "ping"}
        if step.ending == "error":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        if step.ending in _FINISHED:
            reason = "max_tokens" if step.ending == "length" else "tool_use" if step.calls else "end_turn"
            usage = {"output_tokens": step.tokens or 0}
            yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
            yield {"type": "message_stop"}


class Responses:
    @staticmethod
    def check(request):
        assert request.body["store"] is False and not request.body.get("previous_response_id")
        assert all(tool["parameters"]["type"] == "object" and not tool["strict"] for tool in request.tools.values())
        for item in request.items:
            assert item.kind != "thought" or item.id == _signed(item.text), "reasoning that is not stored must be whole"

    @staticmethod
    def read(body):
        yield from _content("system", body.get("instructions"))
        for item in body["input"]:
            if item.get("type") == "function_call":
                yield Item("call", item["arguments"], item["call_id"])
            elif item.get("type") == "reasoning":
                yield Item("thought", "".join(part["text"] for part in item["summary"]), item.get("encrypted_content"))
            elif item.get("type") == "function_call_output":
                yield Item("result", item["output"], item["call_id"])
            else:
                yield from _content(item["role"], item["content"])

    @staticmethod
    def events(step, prefix):
        return ({**event, "sequence_number": n} for n, event in enumerate(Responses._events(step, prefix)))

    @staticmethod
    def _events(step, prefix):
        response = {"id": "resp_1", "object": "response", "created_at": 1700000000, "model": "scripted", "output": []}
        yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
        items = []
        if step.thought:
            start = {"type": "reasoning", "id": f"rs_{prefix}", "summary": []}
            end = {
                "summary": [{"type": "summary_text", "text": step.thought}],
                "encrypted_content": _signed(step.thought),
            }
            items.append((start, "reasoning_summary_text", step.thought, end))
        if step.text:
            start = {"type": "message", "id": f"msg_{prefix}", "role": "assistant", "content": []}
            end = {"content": [{"type": "output_text", "text": step.text, "annotations": []}]}
            items.append((start, "output_text", step.text, end))
        for index, (name, arguments) in enumerate(step.calls):
            start = {"type": "function_call", "id": f"fc_{prefix}{index}", "call_id": f"{prefix}{index}", "name": name}
            items.append(({**start, "arguments": ""}, "function_call_arguments", arguments, {"arguments": arguments}))
        for index, (start, kind, whole, end) in enumerate(items):
            yield {"type": "response.output_item.added", "output_index": index, "item": start}
            place = {
                "output_index": index,
                "item_id": start["id"],
                "content_index": 0,
                "summary_index": 0,
                "logprobs": [],
            }
            yield from ({"type": f"response.{kind}.delta", **place, "delta": piece} for piece in _pieces(whole))
            done = {**start, **end, "status": "completed"}
            response = {**response, "output": [*response["output"], done]}
            yield {"type": "response.output_item.done", "output_index": index, "item": done}
        if step.ending == "error":
            error = {"code": "server_error", "message": "Overloaded"}
            yield {"type": "response.failed", "response": {**response, "status": "failed", "error": error}}
        if step.ending in _FINISHED:
            usage = {"input_tokens": _INPUT_TOKENS, "output_tokens": step.tokens or 0}
            usage["total_tokens"] = sum(usage.values())
            status = "completed" if step.ending == "whole" else "incomplete"
            details = {"reason": "max_output_tokens"} if step.ending == "length" else None
            final = {**response, "status": status, "usage": usage, "incomplete_details": details}
            yield {"type": f"response.{status}", "response": final}


PROTOCOLS = {"/v1/chat/completions": ChatCompletions, "/v1/messages": Messages, "/v1/responses": Responses}
