from reeve_plugin import rules


# The function's name is the rule's name in plugin.toml. The parameters after the turn are the user's options.
@rules.nudge
def my_plugin(turn: rules.Turn, command: str = "test") -> str | None:
    """Gives the model evidence that it has stopped too early, or `None` if all is well."""
    if not turn.can_run or "tests pass" not in turn.answer.lower():
        return None
    runs = [run for call in turn.calls for run in call.commands if command in run.text]
    if runs and runs[-1].exit_code == 0:
        return None
    problem = f"`{runs[-1].text}` did not succeed. Fix that" if runs else "you ran none. Run them"
    return f"You say that the tests pass, but {problem}, or correct your answer."
