"""The rules that a plugin has marked, and calls to them."""

import inspect
import json
from collections.abc import Callable, Sequence

from . import _arguments
from ._errors import ToolError
from ._tool import Registered

registry: dict[tuple[str, str], Registered] = {}
"""By kind and name."""


def register(kind: str, function: Callable[..., object], leading: Sequence[str]) -> None:
    """`leading` names what the host passes before the options."""
    name = function.__name__
    if inspect.iscoroutinefunction(function):
        raise TypeError(f"the rule `{name}` cannot be async")
    try:
        inspect.signature(function).bind_partial(*leading)
    except TypeError:
        raise TypeError(f"the {kind} rule `{name}` must take the {' and the '.join(leading)} first") from None
    known = registry.get((kind, name))
    if known and known.function.__module__ != function.__module__:
        raise ValueError(f"there is already a rule named `{name}`, in {known.function.__module__}")
    registry[kind, name] = Registered(function, _arguments.of_function(function, skip=len(leading)))


def invoke(kind: str, name: str, options: str, *leading: object) -> str | None:
    """Calls a rule with the user's JSON."""
    if (kind, name) not in registry:
        raise ToolError("the code does not export it")
    function, parameters = registry[kind, name]
    try:
        keywords = parameters.read(json.loads(options))
    except (json.JSONDecodeError, _arguments.MismatchError) as problem:
        raise ToolError(f"its option {problem}") from None
    result = function(*leading, **keywords)
    if result is not None and not isinstance(result, str):
        raise TypeError(f"the rule `{name}` must return a str or None, not {type(result).__name__}")
    return result
