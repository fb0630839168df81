/**
 * Sandboxed commands, within the tool's `run:` capabilities. The wait does not count against the tool's time.
 *
 * @module
 */

import type * as wit from "reeve:plugin/process@1.0.0";
import { concat, toBytes, toText } from "./runtime/bytes.js";
import { liftExit, program, spawn } from "./runtime/command.js";
import { callHost } from "./runtime/host.js";

export interface Options {
  /** The folder to start in. The default is the workspace. */
  cwd?: string;
  /** Its standard input, which otherwise is empty. */
  input?: string | Uint8Array;
  /** How long it may take. The host has a cap of its own, which is also the default. */
  timeoutMs?: number;
  /** Whether standard error joins `stdout`, keeping the order of the two. */
  mergeOutput?: boolean;
  /** Whether a terminal of its own is its input and both its outputs. */
  tty?: boolean;
  /** Asks to run it outside the sandbox, with this reason for the user. It takes `unsandboxed:`. */
  unsandboxed?: string;
}

export interface Result {
  stdout: string;
  stderr: string;
  /** Death by signal N is 128 + N. It is `null` unless `ending` is `exited`. */
  exitCode: number | null;
  /** How it ended. `interrupted` means that the turn was stopped. */
  ending: "exited" | "timed-out" | "killed" | "interrupted" | "other";
  /** How long it ran. */
  elapsedMs: number;
  /** A sentence for each thing that the sandbox kept it from, fit to pass on to the model. */
  blocked: string[];
}

/** Runs a program to its end, without a shell. It throws a `HostError` only if the program could not be started. */
export function run(argv: readonly string[], options: Options = {}): Result {
  return collect(program(argv), options);
}

/** Runs a shell script to its end. Prefer {@link run} wherever text from the model is involved. */
export function shell(script: string, options: Options = {}): Result {
  return collect({ tag: "script", val: script }, options);
}

function collect(command: wit.Request["command"], options: Options): Result {
  const input = options.input === undefined ? undefined : toBytes(options.input);
  using child = spawn(command, { ...options, stdin: input !== undefined });
  if (input) {
    callHost(() => child.write(input));
    child.closeStdin();
  }
  const stdout: Uint8Array[] = [];
  const stderr: Uint8Array[] = [];
  const blocked: string[] = [];
  for (;;) {
    const event = child.next();
    if (event.tag === "stdout") stdout.push(event.val);
    if (event.tag === "stderr") stderr.push(event.val);
    if (event.tag === "blocked") blocked.push(...event.val.what);
    if (event.tag === "exited") {
      const output = { stdout: toText(concat(stdout)), stderr: toText(concat(stderr)) };
      return { ...output, ...liftExit(event.val), blocked, elapsedMs: Number(child.elapsedMs()) };
    }
  }
}
