import { outputRule } from "reeve-plugin";

// It gives the text for the model, or nothing to leave it. Reeve stores the whole.
export const my_plugin = outputRule(
  { levels: { type: "array", items: { type: "string" }, default: ["DEBUG", "TRACE"] } },
  (call, text, { levels }) => {
    // The log may be what explains a failure.
    if (call.isError || call.commands.some((run) => run.exitCode !== 0)) return;
    const lines = text.replace(/\n$/, "").split("\n");
    const kept = lines.filter((line) => !line.split(/\W+/).some((word) => levels.includes(word)));
    const dropped = lines.length - kept.length;
    return dropped ? [...kept, `[Log lines left out: ${dropped}]`].join("\n") : undefined;
  },
);
