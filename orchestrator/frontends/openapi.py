"""The HTTP API's OpenAPI document."""

from typing import Any

from orchestrator import __version__
from orchestrator.commands.registry import Command
from orchestrator.commands.replies.table import REFERENCE, Schema, reply_schemas
from orchestrator.commands.syntax.schemas import arguments_model
from orchestrator.frontends.catalog import commands, routes


def openapi_document(port: int) -> dict[str, Any]:
    offered = [(command.traits.route, command) for command in routes() if command.traits.route]
    offered += [
        (("POST", f"/commands/{name}"), command) for name, command in commands().items() if not command.traits.user_only
    ]
    replies = reply_schemas(command for _, command in offered)
    return {
        "openapi": "3.1.0",
        "info": {"title": "orchestrator DevTools API", "version": __version__},
        "servers": [{"url": f"http://127.0.0.1:{port}"}],
        "security": [{"token": []}],
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": replies.named,
        },
        "paths": {
            path: {method.lower(): _operation(command, method, path, replies.whole[command.name])}
            for (method, path), command in offered
        },
    }


def _operation(command: Command, method: str, path: str, reply: Schema) -> dict[str, Any]:
    schema = arguments_model(command).model_json_schema()
    for parameter in command.parameters:
        if parameter.about.user_only:
            del schema["properties"][parameter.name]
    content = {"image/png": {}} if path == "/screenshot" else {"application/json": {"schema": reply}}
    refusal = {"application/json": {"schema": {"$ref": f"{REFERENCE}Error"}}}
    operation: dict[str, Any] = {
        "operationId": command.name,
        "summary": command.help,
        "responses": {
            "200": {"description": "The answer.", "content": content},
            "default": {"description": "A refusal.", "content": refusal},
        },
    }
    if method == "POST":
        return {**operation, "requestBody": {"content": {"application/json": {"schema": schema}}}}
    parameters = [{"name": name, "in": "query", "schema": shape} for name, shape in schema["properties"].items()]
    return {**operation, "parameters": parameters}
