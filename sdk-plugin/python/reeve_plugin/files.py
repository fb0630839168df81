"""Files, within the tool's `read:` and `write:` needs.

A path is relative to the workspace, or absolute. Paths that come back are relative if they are in the workspace.
Any function may raise `HostError`, and may wait while the user is asked.
"""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from . import _host

__all__ = [
    "Chunk",
    "Entry",
    "Line",
    "Move",
    "Remove",
    "Results",
    "Write",
    "apply",
    "listdir",
    "may_read",
    "move",
    "read",
    "read_bytes",
    "read_text",
    "remove",
    "search",
    "stat",
    "walk",
    "write",
]

_wit = _host.interface("files")

_Path: TypeAlias = str | os.PathLike[str]
_T = TypeVar("_T")
_NO_LIMIT = 2**32 - 1


@dataclass(frozen=True)
class Entry:
    """A file or folder."""

    path: str
    kind: Literal["file", "directory", "symlink", "special"]
    size: int
    """A file's length in bytes, and 0 for anything else."""


@dataclass(frozen=True)
class Chunk:
    """All or part of a file."""

    data: bytes
    size: int
    """The length of the whole file."""
    digest: str
    """Identifies the whole file's content, for a change that depends on it."""


@dataclass(frozen=True)
class Line:
    """A line that a search found."""

    path: str
    number: int
    """From 1."""
    text: str
    """Without its ending. A long line gives a window around each of its first few matches, each as a `Line`."""
    is_match: bool
    """Whether it matches, rather than being context."""


class Results(list[_T]):
    """A list in path order, which a limit may have cut short."""

    def __init__(self, items: Iterable[_T] = (), truncated: bool = False) -> None:
        super().__init__(items)
        self.truncated = truncated


@dataclass(frozen=True)
class Write:
    """Sets a file's whole content, creating it and its folders if need be. Text is written as UTF-8."""

    path: _Path
    content: str | bytes
    _: KW_ONLY
    digest: str | None = None
    """If given, the file must still have the content that `read` gave this for."""
    exclusive: bool = False
    """Whether the file must not exist yet."""

    def __post_init__(self) -> None:
        if self.exclusive and self.digest is not None:
            raise ValueError("a file that must not exist cannot have a digest")


@dataclass(frozen=True)
class Remove:
    """Deletes a file, or a symbolic link rather than its target."""

    path: _Path
    _: KW_ONLY
    digest: str | None = None
    """As for `Write`."""


@dataclass(frozen=True)
class Move:
    """Moves a file, a link or a folder to a path at which nothing exists."""

    path: _Path
    to: _Path
    _: KW_ONLY
    digest: str | None = None
    """As for `Write`."""


def read(path: _Path, *, offset: int = 0, length: int | None = None, peek: bool = False) -> Chunk:
    """Reads `length` bytes from `offset`, or as many as there are.

    With `peek`, for a tool that does not show the model the file, the session does not count as having read it.
    """
    name, start = _path(path), _host.unsigned(offset, 64)
    wanted = 2**64 if length is None else length
    pieces = []
    got = 0
    while True:
        chunk = _host.call(_wit.peek if peek else _wit.read, name, start + got, _host.unsigned(wanted - got, 32))
        pieces.append(chunk.bytes)
        got += len(chunk.bytes)
        if not chunk.bytes or got >= min(wanted, chunk.size - start):
            return Chunk(b"".join(pieces), chunk.size, chunk.digest)


def may_read(paths: Iterable[_Path]) -> list[bool]:
    """Whether each could be read unasked, be anything there or not. A `False` is not a refusal."""
    return list(_host.call(_wit.may_read, [_path(path) for path in paths]))


def read_bytes(path: _Path) -> bytes:
    """Reads a whole file."""
    return read(path).data


def read_text(path: _Path, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Reads a whole file as text, leaving its line endings as they are."""
    return read(path).data.decode(encoding, errors)


def stat(path: _Path) -> Entry:
    """Describes what is at `path`, following symbolic links."""
    return _entry(_host.call(_wit.stat, _path(path)))


def listdir(path: _Path = ".") -> Results[Entry]:
    """Lists the entries directly in a folder, ignored ones too."""
    listing = _host.call(_wit.list, _path(path))
    return Results(map(_entry, listing.entries), listing.truncated)


def walk(path: _Path = ".", *, glob: str | None = None, limit: int | None = None) -> Results[Entry]:
    """Lists the files below `path`, except `.git`, symbolic links and what `.gitignore` and `.ignore` files name.

    A `glob` without a `/` is tried on the name at any depth, and any other on the path below `path`. A leading `!`
    keeps the files that do not match.
    """
    listing = _host.call(_wit.walk, _selection(path, glob, limit))
    return Results(map(_entry, listing.entries), listing.truncated)


def search(
    pattern: str,
    path: _Path = ".",
    *,
    glob: str | None = None,
    ignore_case: bool = False,
    context: int = 0,
    limit: int | None = None,
) -> Results[Line]:
    """Searches the text files that `walk` would list, line by line. `limit` counts matching lines.

    `pattern` is a regular expression in the syntax of Rust's `regex` crate. `context` is how many lines to give before
    and after each match.
    """
    query = _wit.Query(_host.text(pattern), bool(ignore_case), _host.unsigned(context, 32), None)
    found = _host.call(_wit.search, _selection(path, glob, limit), query)
    lines = (Line(file.path, line.number, line.text, line.is_match) for file in found.files for line in file.lines)
    return Results(lines, found.truncated)


def write(path: _Path, content: str | bytes) -> None:
    """Applies one `Write`."""
    apply([Write(path, content)])


def remove(path: _Path) -> None:
    """Applies one `Remove`."""
    apply([Remove(path)])


def move(path: _Path, to: _Path) -> None:
    """Applies one `Move`."""
    apply([Move(path, to)])


def apply(changes: Iterable[Write | Remove | Move]) -> None:
    """Makes all of the changes or none. No two may name the same file, except that a write may follow its move."""
    _host.call(_wit.apply, [_change(change) for change in changes])


def _change(change: Write | Remove | Move) -> Any:
    match change:
        case Write():
            action = _wit.Action_Write(_host.binary(change.content))
        case Remove():
            action = _wit.Action_Remove()
        case Move():
            action = _wit.Action_MoveTo(_path(change.to))
        case _:
            raise TypeError(f"expected a Write, a Remove or a Move, not {type(change).__name__}")
    if change.digest is not None:
        expect = _wit.Expect_Digest(_host.text(change.digest))
    elif isinstance(change, Write) and change.exclusive:
        expect = _wit.Expect_Absent()
    else:
        expect = _wit.Expect_Anything()
    return _wit.Change(_path(change.path), expect, action)


def _path(path: _Path) -> str:
    return _host.text(os.fspath(path))


def _entry(entry: Any) -> Entry:
    return Entry(entry.path, entry.kind.name.lower(), entry.size)


def _selection(path: _Path, glob: str | None, limit: int | None) -> Any:
    most = _NO_LIMIT if limit is None else _host.unsigned(limit, 32)
    return _wit.Selection(_path(path), None if glob is None else _host.text(glob), most, None)
