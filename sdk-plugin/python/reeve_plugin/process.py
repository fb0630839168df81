"""Commands, within the tool's `run:` needs.

A command runs in the operating system's sandbox, never on the user's terminal. Besides the system's programs it reaches
only what the tool's `read:`, `write:` and `net:` needs cover.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from . import _command, _host

__all__ = ["Completed", "run"]

_wit = _command.wit


@dataclass(frozen=True, kw_only=True)
class Completed:
    """A command that has ended."""

    exit_code: int | None
    """`None` if it was stopped. Death by signal N is 128 + N, as in a shell."""
    stdout_bytes: bytes = b""
    stderr_bytes: bytes = b""
    timed_out: bool = False
    elapsed: float = 0
    """How many seconds it ran."""
    blocked: Sequence[str] = ()
    """A sentence for each thing that the sandbox kept it from, fit to pass on to the model."""

    @property
    def stdout(self) -> str:
        """Its standard output, with whatever is not UTF-8 replaced."""
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        """Its standard error, with whatever is not UTF-8 replaced."""
        return self.stderr_bytes.decode(errors="replace")


def run(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    shell: bool = False,
    cwd: str | os.PathLike[str] | None = None,
    input: str | bytes | None = None,
    timeout: float | None = None,
    merge_output: bool = False,
    tty: bool = False,
) -> Completed:
    """Runs a program with its arguments or, with `shell`, a script, and collects its output.

    `cwd` defaults to the workspace. `timeout` is in seconds, and the host has a cap of its own. `merge_output` joins
    standard error to standard output. `tty` gives it a terminal of its own, for its input and both its outputs.
    Raises `HostError` if the command cannot start, but not for its exit code.
    """
    child = _command.spawn(
        command, shell=shell, cwd=cwd, timeout=timeout, stdin=input is not None, merge_output=merge_output, tty=tty
    )
    stdout, stderr = bytearray(), bytearray()
    blocked: list[str] = []
    with child:
        if input is not None:
            _host.call(child.write, _host.binary(input))
            child.close_stdin()
        while True:
            match child.next(None):
                case _wit.Event_Stdout(data):
                    stdout += data
                case _wit.Event_Stderr(data):
                    stderr += data
                case _wit.Event_Blocked(report):
                    blocked += report.what
                case _wit.Event_Exited(ending):
                    break
        elapsed = child.elapsed_ms() / 1000
    return Completed(
        exit_code=_command.exit_code(ending),
        stdout_bytes=bytes(stdout),
        stderr_bytes=bytes(stderr),
        timed_out=isinstance(ending, _wit.Exit_TimedOut),
        elapsed=elapsed,
        blocked=tuple(blocked),
    )
