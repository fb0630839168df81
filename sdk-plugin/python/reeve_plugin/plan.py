"""The session's plan and goal, with the `plan` need. Any function may raise `HostError`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from . import _host

__all__ = ["Goal", "Step", "current_goal", "end_goal", "set_steps", "start_goal", "steps"]

_wit = _host.interface("plan")


@dataclass(frozen=True)
class Step:
    """One line of the plan."""

    text: str
    status: Literal["pending", "in_progress", "completed"] = "pending"


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What the session works towards over many answers."""

    objective: str
    status: str
    """`active`, `complete`, `blocked`, `paused`, `exhausted` or `other`."""
    token_budget: int | None
    tokens_used: int
    """Output, and input that was not cached."""
    continuations: int
    """How often the model has been sent back to it."""


def steps() -> list[Step]:
    """The plan, which may be empty."""
    return [Step(step.text, step.status.name.lower()) for step in _host.call(_wit.steps)]


def set_steps(steps: Iterable[Step]) -> None:
    """Replaces the plan with at most 50 steps, of which at most one is in progress."""
    written = [_wit.Step(_host.text(step.text), _wit.StepStatus[step.status.upper()], None) for step in steps]
    _host.call(_wit.set_steps, written)


def current_goal() -> Goal | None:
    """The latest goal."""
    goal = _host.call(_wit.current_goal)
    return None if goal is None else _goal(goal)


def start_goal(objective: str, *, token_budget: int | None = None) -> Goal:
    """Sets a goal. Only the user can replace one that is active, paused or exhausted."""
    budget = None if token_budget is None else _host.unsigned(token_budget, 64)
    return _goal(_host.call(_wit.start_goal, _host.text(objective), budget))


def end_goal(*, is_complete: bool) -> Goal:
    """Ends the goal as complete, or else as blocked."""
    return _goal(_host.call(_wit.end_goal, bool(is_complete)))


def _goal(goal: Any) -> Goal:
    return Goal(
        objective=goal.objective,
        status=_host.case(goal.status),
        token_budget=goal.token_budget,
        tokens_used=goal.tokens_used,
        continuations=goal.continuations,
    )
