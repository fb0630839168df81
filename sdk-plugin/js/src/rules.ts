/**
 * A rule has no authority: of the host it has only `settings` and the log. Its fields are the options that the user
 * configures, and are checked as a tool's arguments are. One that throws is skipped, with a notice to the user.
 *
 * @module
 */

import { objectSchema } from "./runtime/json-schema.js";
import { type Definition, definitions, readOptions } from "./runtime/rules.js";
import type { Arguments, Fields } from "./schema.js";

/** A command that the host ran for a call. */
export interface Command {
  /** As a shell would take it. */
  text: string;
  /** It is `null` if the command was stopped, or still runs. */
  exitCode: number | null;
}

/** A call that has ended. Its effects are as the host saw them, whatever the tool says. */
export interface Call {
  name: string;
  /** Empty if the model's were over 16 KiB, or were no object. */
  arguments: Record<string, unknown>;
  isError: boolean;
  /** The files that it changed, apart from any that its commands did. */
  changedFiles: string[];
  /** The commands that it started, or whose output it read. */
  commands: Command[];
}

/** A turn in which the model has given its answer. */
export interface Turn {
  /** Empty without `observe:*`. */
  answer: string;
  /** Those that the rule may observe, in order. */
  calls: Call[];
  /** The plan's unfinished steps, if this turn has changed the plan or a file. Empty without `observe:*`. */
  openSteps: string[];
  /** `default`, `plan`, `execute` or `pair`. There may be more later. */
  mode: string;
  /** Whether the model has a tool that runs any command. */
  canRun: boolean;
}

/** What {@link nudgeRule} and {@link outputRule} make. */
export interface Rule {
  readonly [Symbol.toStringTag]: "Rule";
}

/**
 * Defines a rule that tells when a turn has stopped too early. Export it under its name in `[[nudge_rules]]`.
 * `check` gives the evidence, worded for the model, or nothing if all is well.
 *
 * @example
 * export const no_todo = nudgeRule({}, (turn) => (turn.answer.includes("TODO") ? "Do the TODO now." : undefined));
 */
export function nudgeRule<const F extends Fields>(
  fields: F,
  check: (turn: Turn, options: Arguments<F>) => string | null | undefined,
): Rule {
  const run = (json: string, turn: Turn) => check(turn, readOptions(fields, json));
  return define(fields, check, { kind: "nudge", origin: new Error(), run });
}

/**
 * Defines a rule that shortens a tool's result. Export it under its name in `[[output_rules]]`. `shorten` gives the
 * text to send instead, or nothing to leave it. The host stores the whole, and tells the model where.
 *
 * @example
 * export const quiet = outputRule({}, (call, text) => text.replaceAll(/^DEBUG .*\n/gm, ""));
 */
export function outputRule<const F extends Fields>(
  fields: F,
  shorten: (call: Call, text: string, options: Arguments<F>) => string | null | undefined,
): Rule {
  const run = (json: string, call: Call, text: string) => shorten(call, text, readOptions(fields, json));
  return define(fields, shorten, { kind: "output", origin: new Error(), run });
}

function define(fields: Fields, rule: unknown, definition: Definition): Rule {
  if (typeof rule !== "function") {
    throw new TypeError(`${definition.kind}Rule() takes an object of fields and then a function`);
  }
  // Nothing is shown this schema, but making it finds a malformed field at build time.
  objectSchema(fields);
  const handle: Rule = { [Symbol.toStringTag]: "Rule" };
  definitions.set(handle, definition);
  return handle;
}
