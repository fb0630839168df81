// Rules that report what they are shown.

import { nudgeRule, outputRule, settings } from "reeve-plugin";

export const show_turn = nudgeRule({}, (turn) =>
  JSON.stringify({ ...turn, calls: turn.calls.map(({ name }) => name) }),
);

export const show_call = outputRule(
  { fault: { type: "string", enum: ["raise", "number"], optional: true } },
  (call, text, { fault }) => {
    if (fault === "raise") throw new RangeError("lost");
    return fault ? /** @type {never} */ (7) : JSON.stringify([call, text, settings().url]);
  },
);
