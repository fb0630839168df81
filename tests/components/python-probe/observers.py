"""Rules that report what they are shown."""

from typing import Any, Literal

from reeve_plugin import rules, settings


@rules.nudge
def show_turn(turn: rules.Turn) -> str:
    return f"{turn.answer!r} {[call.name for call in turn.calls]} {turn.open_steps} {turn.mode} {turn.can_run}"


@rules.output
def show_call(call: rules.Call, text: str, fault: Literal["raise", "number"] | None = None) -> Any:
    if fault == "raise":
        raise KeyError("lost")
    return 7 if fault else f"{call} {text} {settings.get('url')}"
