"""The `nudge` and `output` exports."""

import json
from collections.abc import Callable
from typing import Any

from .. import _host, _rules
from ..rules import Call, Command, Turn
from . import failure


class Nudge:
    def check(self, rule: str, options: str, turn: Any) -> str | None:
        return _result(lambda: _rules.invoke("nudge", rule, options, _turn(turn)))


class Output:
    def shorten(self, rule: str, options: str, call: Any, text: str) -> str | None:
        return _result(lambda: _rules.invoke("output", rule, options, _call(call), text))


def _result(rule: Callable[[], str | None]) -> str | None:
    try:
        text = rule()
    except BaseException as error:
        raise _host.Err(_host.text(failure.describe(error))) from None
    return None if text is None else _host.text(text)


def _turn(turn: Any) -> Turn:
    calls = [_call(call) for call in turn.calls]
    return Turn(answer=turn.answer, calls=calls, open_steps=turn.open_steps, mode=turn.mode, can_run=turn.can_run)


def _call(call: Any) -> Call:
    return Call(
        name=call.name,
        arguments=json.loads(call.arguments),
        is_error=call.is_error,
        changed_files=call.changed_files,
        commands=[Command(text=command.text, exit_code=command.exit_code) for command in call.commands],
    )
