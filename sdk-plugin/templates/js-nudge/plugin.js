import { nudgeRule } from "reeve-plugin";

// It gives the model evidence that it has stopped too early, or nothing if all is well.
export const my_plugin = nudgeRule(
  { command: { type: "string", description: "What a command that runs the tests contains.", default: "test" } },
  (turn, { command }) => {
    if (!turn.canRun || !/tests pass/i.test(turn.answer)) return;
    const run = turn.calls.flatMap((call) => call.commands).findLast(({ text }) => text.includes(command));
    if (run?.exitCode === 0) return;
    const problem = run ? `\`${run.text}\` did not succeed. Fix that` : "you ran none. Run them";
    return `You say that the tests pass, but ${problem}, or correct your answer.`;
  },
);
