from collections.abc import Sequence
from re import findall

from reeve_plugin import rules


# The function's name is the rule's name in plugin.toml. The parameters after the text are the user's options.
@rules.output
def my_plugin(call: rules.Call, text: str, levels: Sequence[str] = ("DEBUG", "TRACE")) -> str | None:
    """Gives the text for the model, or `None` to leave it. Reeve stores the whole."""
    # The log may be what explains a failure.
    if call.is_error or any(run.exit_code != 0 for run in call.commands):
        return None
    lines = text.removesuffix("\n").split("\n")
    kept = [line for line in lines if not any(word in levels for word in findall(r"\w+", line))]
    dropped = len(lines) - len(kept)
    return "\n".join([*kept, f"[Log lines left out: {dropped}]"]) if dropped else None
