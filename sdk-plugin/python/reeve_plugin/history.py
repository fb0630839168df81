"""What the session has stored, with the `history` need."""

from . import _host

__all__ = ["read"]

_wit = _host.interface("history")


def read(entry: int) -> str:
    """The text of the entry with this number: a message, a result, or the whole of an output that was shortened.

    Raises `HostError` if there is none.
    """
    return str(_host.call(_wit.read, _host.unsigned(entry, 64)))
