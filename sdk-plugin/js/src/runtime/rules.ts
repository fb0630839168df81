/** The `nudge` and `output` interfaces of the component. */

import type * as wit from "reeve:plugin/observed@1.0.0";
import { ToolError } from "../errors.js";
import type { Call, Turn } from "../rules.js";
import type { Arguments, Fields } from "../schema.js";
import { readField, WrongArguments } from "./arguments.js";
import { explain } from "./explain.js";
import { connect } from "./host.js";

/** The stack of `origin` tells where the rule is defined. */
export type Definition = { origin: Error } & (
  | { kind: "nudge"; run(json: string, turn: Turn): unknown }
  | { kind: "output"; run(json: string, call: Call, text: string): unknown }
);

const UNEXPORTED = "the code does not export it";

/** What is behind each value that `nudgeRule()` or `outputRule()` has returned. */
export const definitions = new Map<unknown, Definition>();

/** Offers the rules among a module's exports, and prints the kind and name of each after `marker` for the build. */
export function exportRules(exports: object, marker: string) {
  const rules = new Map<string, Definition>();
  for (const [name, value] of Object.entries(exports)) {
    const definition = definitions.get(value);
    if (!definition) continue;
    rules.set(name, definition);
    console.log(marker + JSON.stringify([definition.kind, name]));
  }
  // The bindings return a thrown string as the error of the result.
  return {
    nudge: {
      check(name: string, json: string, { answer, calls, openSteps, mode, canRun }: wit.Turn) {
        const rule = rules.get(name);
        if (rule?.kind !== "nudge") throw UNEXPORTED;
        return apply(rule, () => rule.run(json, { answer, calls: calls.map(liftCall), openSteps, mode, canRun }));
      },
    },
    output: {
      shorten(name: string, json: string, call: wit.Call, text: string) {
        const rule = rules.get(name);
        if (rule?.kind !== "output") throw UNEXPORTED;
        return apply(rule, () => rule.run(json, liftCall(call), text));
      },
    },
  };
}

export function readOptions<F extends Fields>(properties: F, json: string): Arguments<F> {
  try {
    return readField({ type: "object", properties }, JSON.parse(json)) as Arguments<F>;
  } catch (cause) {
    throw cause instanceof WrongArguments ? new ToolError(`its option ${cause.message}`, { cause }) : cause;
  }
}

function apply({ origin }: Definition, run: () => unknown): string | undefined {
  connect();
  try {
    const text = run() ?? undefined;
    if (text === undefined || typeof text === "string") return text;
    throw new TypeError("A rule must return a string or nothing, and cannot be async");
  } catch (error) {
    throw explain(error, origin);
  }
}

function liftCall({ name, arguments: json, isError, changedFiles, commands }: wit.Call): Call {
  return {
    name,
    arguments: JSON.parse(json) as Call["arguments"],
    isError,
    changedFiles,
    commands: commands.map(({ text, exitCode }) => ({ text, exitCode: exitCode ?? null })),
  };
}
