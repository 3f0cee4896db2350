"""Holds the exchanges in a folder to the types in the providers' SDKs. No client is ever made."""

# botocore ships no annotations.
# mypy: disable-error-code="import-untyped"

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from anthropic import types as anthropic
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.loaders import Loader
from google.genai import types as gemini
from jsonschema import Draft202012Validator as Validator
from jsonschema.exceptions import best_match
from ollama import _types as ollama
from openai.types import chat, responses
from openrouter import components as openrouter
from pydantic import BaseModel, ConfigDict, create_model
from pydantic.json_schema import GenerateJsonSchema

Json = dict[str, Any]


class Strict(GenerateJsonSchema):
    """The SDKs let unknown fields and values pass, and check an Iterable late. This does not."""

    def model_schema(self, schema: Any) -> Json:
        return super().model_schema(schema) | {"additionalProperties": False}

    def typed_dict_schema(self, schema: Any) -> Json:
        return super().typed_dict_schema(schema) | {"additionalProperties": False}

    def lax_or_strict_schema(self, schema: Any) -> Json:
        # OpenRouter's enums take any string by way of the lax half.
        return self.generate_inner(schema["strict_schema"])

    def enum_schema(self, schema: Any) -> Json:
        # Only Google has Enum classes, and they ignore case.
        return {"enum": [name for it in schema["members"] for name in (it.value, it.value.lower())]}


class Ping(BaseModel):
    type: Literal["ping"]  # Anthropic's SDK drops this event before it gives it a type.


class GeminiRequest(BaseModel):
    contents: list[gemini.Content]  # Google's SDK has types for the parts of a body only.
    generationConfig: gemini.GenerationConfig


class OllamaRequest(ollama.ChatRequest):
    messages: list[ollama.Message]  # The SDK also takes any mapping.
    options: ollama.Options  # The SDK also takes any mapping.
    think: bool | Literal["low", "medium", "high", "max"] = False  # The server knows only these.
    truncate: bool = True  # The server takes it, and by default cuts a long prompt in silence.
    shift: bool = True  # The server takes it, and by default slides a full context along.


def schema_of(**fields: Any) -> Json:
    config = ConfigDict(arbitrary_types_allowed=True)
    model: type[BaseModel] = create_model("Root", __config__=config, **fields)
    return model.model_json_schema(schema_generator=Strict)


def claude(on_vertex: bool) -> Json:
    request = anthropic.message_create_params.MessageCreateParamsStreaming
    schema = schema_of(request=request, events=list[anthropic.RawMessageStreamEvent | Ping])
    if on_vertex:
        # As in the SDK's client, the model moves to the path and the version to the body.
        # The SDK sends a later version, but Anthropic documents this one too.
        body = schema["$defs"][request.__name__]
        del body["properties"]["model"]
        body["properties"]["anthropic_version"] = {"const": "vertex-2023-10-16"}
        body["required"] = list({*body["required"], "anthropic_version"} - {"model"})
    return schema


def bedrock() -> Json:
    """From the service's description, because botocore's own validator does not look at enums."""
    loader = Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)
    shapes = loader.load_service_model("bedrock-runtime", "service-2")["shapes"]
    # The description gives these in its prose only.
    shapes["OutputConfigEffortString"]["enum"] = ["low", "medium", "high", "xhigh", "max"]

    def convert(member: Json) -> Json:
        shape = shapes[member["shape"]]
        kind = shape["type"]
        if shape.get("document") or kind == "map":
            return {}
        if kind == "list":
            return {"type": "array", "items": convert(shape["member"])}
        if kind == "structure":
            fields = {k: convert(v) for k, v in shape["members"].items() if "location" not in v}
            required = [name for name in shape.get("required", []) if name in fields]
            is_union = shape.get("union") or shape.get("eventstream")
            count = {"minProperties": 1, "maxProperties": 1} if is_union else {"required": required}
            return {"type": "object", "properties": fields, "additionalProperties": False} | count
        kinds = {"long": "integer", "float": "number", "double": "number", "blob": "string"}
        rules = {"enum": "enum", "min": "minimum", "max": "maximum"}
        limits = {rule: shape[name] for name, rule in rules.items() if name in shape}
        return {"type": kinds.get(kind, kind)} | limits

    request = convert({"shape": "ConverseStreamRequest"})
    # Bedrock hands these on unread, and only Claude is sent any.
    thinking = schema_of(thinking=anthropic.ThinkingConfigParam)
    request["properties"]["additionalModelRequestFields"] = thinking
    events = {"items": convert({"shape": "ConverseStreamOutput"})}
    return {"properties": {"request": request, "events": events}, "$defs": thinking.pop("$defs")}


def routes() -> dict[str, tuple[str, Json]]:
    """Each route with a piece of its path and its schema. The first that fits is taken."""
    google = schema_of(request=GeminiRequest, events=list[gemini.GenerateContentResponse])
    request = responses.response_create_params.ResponseCreateParamsStreaming
    openai = schema_of(request=request, events=list[responses.ResponseStreamEvent])
    chunks = list[chat.ChatCompletionChunk] | tuple[chat.ChatCompletion]
    completions = schema_of(request=chat.CompletionCreateParams, events=chunks)
    router = schema_of(request=openrouter.ChatRequest, events=list[openrouter.ChatStreamChunk])
    local = schema_of(request=OllamaRequest, events=list[ollama.ChatResponse])
    return {
        "Anthropic": ("/v1/messages", claude(on_vertex=False)),
        "Claude on Vertex": (":streamRawPredict", claude(on_vertex=True)),
        "Azure": ("/openai/v1/responses", openai),
        "OpenAI Responses": ("/v1/responses", openai),
        "OpenAI Chat": ("/chat/completions", completions),
        "OpenRouter": ("/chat/completions", router),
        "Gemini on Vertex": ("/publishers/google/", google),
        "Gemini": (":streamGenerateContent", google),
        "Ollama": ("/api/chat", local),
        "Bedrock": ("/converse-stream", bedrock()),
    }


def misspelt(value: Any) -> Iterator[Any]:
    """Every copy with one field misspelt, at any depth outside the schema of the answer."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], it, *value[index + 1 :]] for it in misspelt(item))
    elif isinstance(value, dict) and "properties" not in value:
        for name, item in value.items():
            yield {key + "x" * (key == name): it for key, it in value.items()}
            yield from (value | {name: it} for it in misspelt(item))


def is_well_signed(path: str, headers: dict[str, str], body: Json) -> bool:
    sent = dict(part.strip().split("=") for part in headers["authorization"].split(","))
    named = sent["SignedHeaders"].split(";")
    # AWS wants the host and its own headers signed, whatever the request says.
    signed = {k: v for k, v in headers.items() if k in named or k.startswith(("host", "x-amz-"))}
    data = json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode()
    request = AWSRequest("POST", f"http://{headers['host']}{path}", signed, data)
    request.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials("id", "s"), "bedrock", "eu-west-1")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    expected = signer.scope(request), signer.signature(text, request)
    return (sent["AWS4-HMAC-SHA256 Credential"], sent["Signature"]) == expected


def faults(folder: Path) -> Iterator[str]:
    known, counts = routes(), Counter[str]()
    for file in sorted(folder.iterdir()):
        exchange = json.loads(file.read_bytes())
        path, headers, request = exchange.pop("path"), exchange.pop("headers"), exchange["request"]
        route = next(name for name, (piece, _) in known.items() if piece in path)
        if route == "OpenAI Chat" and "reasoning" in request:
            route = "OpenRouter"
        validator = Validator(known[route][1])
        counts[route] += 1
        if error := best_match(validator.iter_errors(exchange)):
            yield f"{file}: {route}: {error.json_path}: {error.message[-300:]}"
        elif counts[route] == 1:
            for wrong in misspelt(request):
                if validator.is_valid({"request": wrong, "events": exchange["events"]}):
                    yield f"{route}: a misspelt field went unnoticed in {wrong}"
        if headers.get("authorization", "").startswith("AWS4"):
            counts["SigV4"] += 1
            # The second call shows that the check can fail.
            if not is_well_signed(path, headers, request) or is_well_signed(path, headers, {}):
                yield f"{file}: the signature is not the one that botocore makes"
    for name in [*known, "SigV4"]:
        print(f"{counts[name]:4} {name}")
        if not counts[name]:
            yield f"{name}: no exchange was recorded"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
