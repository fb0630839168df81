"""Turns type hints into JSON Schemas, and into readers that forgive a model the slips that leave its meaning plain."""

import collections.abc
import contextlib
import dataclasses
import enum
import inspect
import json
import math
import types
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple


class MismatchError(Exception):
    """A value does not fit. The message continues a sentence whose subject is that value."""


class Shape(NamedTuple):
    """What the model is told of a type, and how its JSON is read."""

    schema: dict[str, Any]
    read: Callable[[Any], Any]
    nullable: bool = False


class _Field(NamedTuple):
    shape: Shape
    omissible: bool


def of_function(function: Callable[..., object], skip: int = 0) -> Shape:
    """The shape of a function's parameters after the first `skip`, which reads an object into keyword arguments."""
    return _object(_parameters(function, (), skip), dict)


def _shape(hint: Any, within: tuple[Any, ...]) -> Shape:
    if hint in within:
        raise TypeError(f"{hint.__name__} cannot contain itself")
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in _SCALARS:
        return _SCALARS[origin]
    if origin is Annotated:
        shape = _shape(arguments[0], within)
        notes = [note for note in arguments[1:] if isinstance(note, str)]
        return _with(shape, description=notes[-1]) if notes else shape
    if origin in (typing.Union, types.UnionType) and len(arguments) == 2 and types.NoneType in arguments:
        return _shape(arguments[arguments[0] is types.NoneType], within)._replace(nullable=True)
    if origin is Literal:
        return _choice({value: value for value in arguments})
    if origin in (list, collections.abc.Sequence):
        return _list(_shape(arguments[0] if arguments else Any, within))
    if origin in (dict, collections.abc.Mapping) and (not arguments or arguments[0] is str):
        return _dict(_shape(arguments[1] if arguments else Any, within))
    if isinstance(origin, enum.EnumMeta):
        return _choice({member.value: member for member in hint})
    if dataclasses.is_dataclass(origin):
        return _object(_parameters(hint, (*within, hint)), hint)
    if typing.is_typeddict(hint):
        return _object(_keys(hint, (*within, hint)), dict)
    # The `type` statement's class, which Python 3.10 and 3.11 lack.
    if type(hint).__name__ == "TypeAliasType":
        return _shape(hint.__value__, (*within, hint))
    raise TypeError(f"a tool cannot take {inspect.formatannotation(hint)}")


def _parameters(target: Callable[..., object], within: tuple[Any, ...], skip: int = 0) -> dict[str, _Field]:
    hints = typing.get_type_hints(target, include_extras=True)
    fields = {}
    for name, parameter in list(inspect.signature(target).parameters.items())[skip:]:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"`{name}` must be one parameter that can be passed by name")
        if name not in hints:
            raise TypeError(f"`{name}` needs a type hint")
        shape = _shape(hints[name], within)
        default = parameter.default.value if isinstance(parameter.default, enum.Enum) else parameter.default
        if isinstance(default, str | int) or (isinstance(default, float) and math.isfinite(default)):
            shape = _with(shape, default=default)
        fields[name] = _Field(shape, parameter.default is not parameter.empty)
    return fields


def _keys(typed_dict: Any, within: tuple[Any, ...]) -> dict[str, _Field]:
    fields = {}
    for name, hint in typing.get_type_hints(typed_dict, include_extras=True).items():
        # `__optional_keys__` overlooks these markers when annotations are strings.
        marker = getattr(typing.get_origin(hint), "__name__", None)
        if marker in ("Required", "NotRequired"):
            fields[name] = _Field(_shape(typing.get_args(hint)[0], within), marker == "NotRequired")
        else:
            fields[name] = _Field(_shape(hint, within), name in typed_dict.__optional_keys__)
    return fields


def _with(shape: Shape, **keywords: object) -> Shape:
    return shape._replace(schema=shape.schema | keywords)


def _object(fields: Mapping[str, _Field], build: Callable[..., object]) -> Shape:
    def read(value: Any) -> object:
        if not isinstance(value, dict):
            raise _mismatch("an object", value)
        found = {}
        for name, (shape, omissible) in fields.items():
            item = value.get(name)
            # Some models write `false` for an option that they do not want, whatever its type.
            if item is False and (omissible or shape.nullable) and shape.schema.get("type", "boolean") != "boolean":
                item = None
            if item is not None or not omissible:
                found[name] = _part(f"`{name}`", shape, item)
        return build(**found)

    properties = {name: field.shape.schema for name, field in fields.items()}
    required = [name for name, field in fields.items() if not (field.omissible or field.shape.nullable)]
    return Shape({"type": "object", "properties": properties, "required": required}, read)


def _list(items: Shape) -> Shape:
    def read(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise _mismatch("a list", value)
        return [_part(f"item {index}", items, item) for index, item in enumerate(value)]

    return Shape({"type": "array", "items": items.schema}, read)


def _dict(values: Shape) -> Shape:
    def read(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise _mismatch("an object", value)
        return {key: _part(f"`{key}`", values, item) for key, item in value.items()}

    return Shape({"type": "object", "additionalProperties": values.schema}, read)


def _choice(choices: Mapping[Any, object]) -> Shape:
    kinds = {type(choice) for choice in choices}
    if kinds not in ({str}, {int}):
        raise TypeError("the values of a Literal or an Enum must be all strings or all integers")
    plain = _SCALARS[kinds.pop()]
    expected = "one of " + ", ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)

    def read(value: Any) -> object:
        try:
            return choices[plain.read(value)]
        except (KeyError, MismatchError):
            raise _mismatch(expected, value) from None

    return Shape(plain.schema | {"enum": list(choices)}, read)


def _part(label: str, shape: Shape, value: Any) -> Any:
    if value is None and shape.nullable:
        return None
    try:
        return shape.read(value)
    except MismatchError as problem:
        raise MismatchError(f"{label} {problem}") from None


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise _mismatch("a string", value)
    return value


def _boolean(value: Any) -> bool:
    spelled = value.strip().lower() if isinstance(value, str) else None
    if not isinstance(value, bool) and spelled not in ("true", "false"):
        raise _mismatch("true or false", value)
    return value is True or spelled == "true"


def _float(value: Any) -> float:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise _mismatch("a number", value)


def _integer(value: Any) -> int:
    # Tried first because a float would round a long number.
    with contextlib.suppress(ValueError):
        if type(value) in (int, str):
            return int(value)
    with contextlib.suppress(MismatchError):
        if (number := _float(value)).is_integer():
            return int(number)
    raise _mismatch("a whole number", value)


def _mismatch(expected: str, value: Any) -> MismatchError:
    match value:
        case None:
            return MismatchError(f"is required, as {expected}")
        case list():
            found = "a list"
        case dict():
            found = "an object"
        case str() if len(value) > 40:
            found = "a string"
        case _:
            found = json.dumps(value, ensure_ascii=False)
    return MismatchError(f"must be {expected}, not {found}")


_SCALARS: dict[Any, Shape] = {
    str: Shape({"type": "string"}, _string),
    bool: Shape({"type": "boolean"}, _boolean),
    int: Shape({"type": "integer"}, _integer),
    float: Shape({"type": "number"}, _float),
    Any: Shape({}, lambda value: value),
}
