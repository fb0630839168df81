"""The session's other tools, with the `tools` need. Any function may raise `HostError`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _host

__all__ = ["Entry", "hand_over", "list"]

_wit = _host.interface("tools")


@dataclass(frozen=True)
class Entry:
    """A tool that the model may call."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON Schema of its arguments."""
    is_deferred: bool
    """Whether it is left out of the model's list of tools."""


def list() -> Sequence[Entry]:
    """Every tool that the model may call."""
    entries = _host.call(_wit.list)
    return [Entry(tool.name, tool.description, json.loads(tool.parameters), tool.is_deferred) for tool in entries]


def hand_over(name: str, arguments: Mapping[str, Any] | None = None) -> None:
    """If this call then ends without an error, runs the named tool, whose result takes the place of this one.

    A plugin cannot make up a call: `name` must be one of this call's arguments, and any `arguments` another of them.
    """
    _host.call(_wit.hand_over, _host.text(name), json.dumps(dict(arguments or {})))
