"""Puts real paths and ids into most requests, which would otherwise get no further than "not found"."""

import json
import os
import zlib

import schemathesis

KNOWN: dict[str, object] = json.loads(os.environ["KNOWN_VALUES"])


def grounded(value: object) -> object:
    if not isinstance(value, dict):
        return value
    return {name: KNOWN[name] if is_replaced(name, inner) else grounded(inner) for name, inner in value.items()}


def is_replaced(name: str, value: object) -> bool:
    """Three in four. A value of the wrong type stays, since the request is then meant to be refused."""
    is_alike = name in KNOWN and type(value) is type(KNOWN[name])
    return is_alike and zlib.crc32(json.dumps(value).encode()) % 4 != 0


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, object]) -> None:
    if (body := grounded(case.body)) != case.body:
        case.body = body
