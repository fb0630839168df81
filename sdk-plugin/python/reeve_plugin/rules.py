"""Nudge rules, which tell when a turn has stopped too early, and output rules, which shorten results.

    from reeve_plugin import rules

    @rules.nudge
    def no_todo(turn: rules.Turn, word: str = "TODO") -> str | None:
        return f"Your answer leaves a {word}. Do it now." if word in turn.answer else None

A rule has no authority: of the host it has only `settings` and `log`. Its further parameters are the options that the
user configures, with the type hints that a tool may have. One that raises is skipped, with a notice to the user.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Concatenate, TypeVar

from . import _rules

__all__ = ["Call", "Command", "Turn", "nudge", "output"]


@dataclass(frozen=True, kw_only=True)
class Command:
    """A command that the host ran for a call."""

    text: str
    """As a shell would take it."""
    exit_code: int | None = None
    """`None` if it was stopped, or still runs."""


@dataclass(frozen=True, kw_only=True)
class Call:
    """A call that has ended. Its effects are as the host saw them, whatever the tool says."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Empty if the model's were over 16 KiB, or were no object."""
    is_error: bool = False
    changed_files: Sequence[str] = ()
    """The files that it changed, apart from any that its commands did."""
    commands: Sequence[Command] = ()
    """The commands that it started, or whose output it read."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A turn in which the model has given its answer."""

    answer: str = ""
    """Empty without `observe:*`."""
    calls: Sequence[Call] = ()
    """Those that the rule may observe, in order."""
    open_steps: Sequence[str] = ()
    """The plan's unfinished steps, if this turn has changed the plan or a file. Empty without `observe:*`."""
    mode: str = "default"
    """`default`, `plan`, `execute` or `pair`. There may be more later."""
    can_run: bool = True
    """Whether the model has a tool that runs any command."""


# Quoted, since Python 3.10 cannot end a `Concatenate` with an ellipsis.
_Nudge = TypeVar("_Nudge", bound="Callable[Concatenate[Turn, ...], str | None]")
_Output = TypeVar("_Output", bound="Callable[Concatenate[Call, str, ...], str | None]")


def nudge(function: _Nudge) -> _Nudge:
    """Exports a function as the `[[nudge_rules]]` entry of the same name, and returns it unchanged.

    It is given a `Turn`, and returns the evidence, worded for the model, or `None` if all is well.
    """
    _rules.register("nudge", function, ["turn"])
    return function


def output(function: _Output) -> _Output:
    """Exports a function as the `[[output_rules]]` entry of the same name, and returns it unchanged.

    It is given a `Call` and its result's text, and returns the text to send instead, or `None` to leave it. The host
    stores the whole, and tells the model where.
    """
    _rules.register("output", function, ["call", "text"])
    return function
