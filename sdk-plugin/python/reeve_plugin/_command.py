"""Starts a command, for `process` and `tasks`."""

import os
from collections.abc import Sequence
from typing import Any

from . import _host

wit = _host.interface("process")


def spawn(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    shell: bool,
    cwd: str | os.PathLike[str] | None,
    timeout: float | None,
    stdin: bool,
    merge_output: bool,
    tty: bool,
) -> Any:
    if shell != isinstance(command, str):
        raise TypeError("expected a list of a program and its arguments, or a str with shell=True")
    request = wit.Request(
        command=(
            wit.Command_Script(_host.text(command))
            if shell
            else wit.Command_Argv([_host.text(os.fspath(word)) for word in command])
        ),
        workdir=None if cwd is None else _host.text(os.fspath(cwd)),
        timeout_ms=milliseconds(timeout, 64),
        stdin=bool(stdin),
        merge_output=bool(merge_output),
        tty=bool(tty),
        unsandboxed=None,
        linger=False,
        extra=None,
    )
    return _host.call(wit.spawn, request)


def milliseconds(seconds: float | None, bits: int) -> int | None:
    return None if seconds is None else _host.unsigned(round(seconds * 1000), bits)


def exit_code(ending: Any) -> int | None:
    return ending.value if isinstance(ending, wit.Exit_Code) else None
