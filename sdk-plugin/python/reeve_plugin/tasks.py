"""Commands that outlast the call, within the tool's `run:` needs.

A plugin sees only its own tasks, and they end with the session. The host tells the model of a task's end, and of the
lines that it watches for, unless `read` has given that news. Times are in seconds. Any function may raise `HostError`.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _command, _host

__all__ = ["News", "Task", "list", "read", "start", "stop", "watch", "write"]

_wit = _host.interface("tasks")


@dataclass(frozen=True, kw_only=True)
class Task:
    """A command in the background."""

    id: int
    command: str
    is_running: bool
    exit_code: int | None
    """`None` if it still runs, or was stopped."""
    timed_out: bool
    elapsed: float


@dataclass(frozen=True, kw_only=True)
class News:
    """What a task has done since it was last read."""

    task: Task
    output: str
    """Both of its outputs as a terminal would show them. The middle of very much is left out, with a mark."""
    matches: Sequence[str]
    """The lines of it that are watched for."""
    blocked: Sequence[str]
    """Once it has ended, a sentence for each thing that the sandbox kept it from."""


def start(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    shell: bool = False,
    cwd: str | os.PathLike[str] | None = None,
    stdin: bool = False,
    timeout: float | None = None,
    tty: bool = False,
    watch: str | None = None,
) -> int:
    """Starts a command as `process.run` does, and gives its task's id. With `stdin`, it takes input from `write`."""
    terms = _wit.Terms(_command.milliseconds(timeout, 64), None if watch is None else _host.text(watch), None)
    child = _command.spawn(command, shell=shell, cwd=cwd, timeout=None, stdin=stdin, merge_output=True, tty=tty)
    return int(_host.call(_wit.adopt, child, terms))


def list() -> Sequence[Task]:
    """The tasks that run, and the latest that have ended."""
    return [_task(task) for task in _wit.list()]


def read(id: int, *, wait: float = 0, quiet: float | None = None) -> News:
    """Gives the news, after waiting at most `wait` for the task's end or a watched line.

    With `quiet`, the wait also ends once the task has printed something, and then nothing for so long.
    """
    terms = _wit.Wait(_command.milliseconds(wait or 0, 32), _command.milliseconds(quiet, 32), None)
    news = _host.call(_wit.read, _host.unsigned(id, 32), terms)
    blocked = news.blocked.what if news.blocked else []
    return News(task=_task(news.task), output=news.output, matches=news.matches, blocked=blocked)


def watch(id: int, pattern: str | None) -> None:
    """Watches for lines that match a regular expression, or contain the text if it is not one. `None` stops that."""
    _host.call(_wit.watch, _host.unsigned(id, 32), None if pattern is None else _host.text(pattern))


def write(id: int, input: str | bytes, *, close: bool = False) -> None:
    """Queues input, and with `close` then ends it. It takes the approval that the command did."""
    _host.call(_wit.write, _host.unsigned(id, 32), _host.binary(input), bool(close))


def stop(id: int) -> None:
    """Kills it and all that it started."""
    _host.call(_wit.stop, _host.unsigned(id, 32))


def _task(task: Any) -> Task:
    return Task(
        id=task.id,
        command=task.command,
        is_running=task.exit is None,
        exit_code=_command.exit_code(task.exit),
        timed_out=isinstance(task.exit, _command.wit.Exit_TimedOut),
        elapsed=task.elapsed_ms / 1000,
    )
