"""Questions for the user, with the `ask` need. The time that the user takes does not count against the tool."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from . import _host
from ._errors import HostError

__all__ = ["Answer", "Question", "add_folder", "questions"]

_wit = _host.interface("ask")


def add_folder(
    path: str | os.PathLike[str],
    *,
    reason: str,
    access: Literal["read", "write"] = "read",
    duration: Literal["turn", "session"] = "turn",
) -> str:
    """Asks the user to add a folder for all of the session's tools, and gives its resolved path.

    The user is shown `reason`. Raises `HostError` if the folder was not added.
    """
    request = _wit.FolderRequest(
        path=_host.text(os.fspath(path)),
        access=_wit.Access[access.upper()],
        duration=_wit.Duration[duration.upper()],
        reason=_host.text(reason),
        extra=None,
    )
    try:
        return str(_wit.add_folder(request))
    except _host.Err as error:
        raise HostError(error.value, "denied") from None


@dataclass(frozen=True)
class Question:
    """Something to find out. `choices` are up to eight labels, or labels with what each means."""

    text: str
    choices: Sequence[str] | Mapping[str, str] = ()
    multiple: bool = False


@dataclass(frozen=True)
class Answer:
    """The labels that the user chose, and any words of their own."""

    chosen: list[str]
    words: str | None


def questions(*asked: Question) -> list[Answer]:
    """Puts one to four questions, and gives an answer for each.

    Raises `HostError` if there is no answer.
    """

    def written(question: Question) -> object:
        choices = question.choices
        meanings = choices if isinstance(choices, Mapping) else dict.fromkeys(choices, "")
        return _wit.Question(
            text=_host.text(question.text),
            choices=[_wit.Choice(_host.text(label), _host.text(meaning), None) for label, meaning in meanings.items()],
            multiple=question.multiple,
            extra=None,
        )

    try:
        answers = _wit.questions([written(question) for question in asked])
    except _host.Err as error:
        raise HostError(error.value, "denied") from None
    return [Answer(list(answer.chosen), answer.words) for answer in answers]
