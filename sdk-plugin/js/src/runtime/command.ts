/** Starts a command, for `process` and `tasks`. */

import * as wit from "reeve:plugin/process@1.0.0";
import type { Options, Result } from "../process.js";
import { callHost } from "./host.js";

export function program(argv: readonly string[]): wit.Request["command"] {
  // The bindings would make an argument of each character.
  if (typeof argv === "string") throw new TypeError('Expected a list such as ["git", "log"]');
  return { tag: "argv", val: argv };
}

export function spawn(command: wit.Request["command"], options: Options & { stdin?: boolean }): wit.Child {
  return callHost(() =>
    wit.spawn({
      command,
      workdir: options.cwd,
      timeoutMs: lowerTimeout(options.timeoutMs),
      stdin: options.stdin ?? false,
      mergeOutput: options.mergeOutput ?? false,
      tty: options.tty ?? false,
      unsandboxed: options.unsandboxed,
      linger: false,
    }),
  );
}

export function lowerTimeout(ms: number | undefined): bigint | undefined {
  return ms === undefined ? undefined : BigInt(Math.max(0, Math.ceil(ms)));
}

export function liftExit(exit: wit.Exit): Pick<Result, "exitCode" | "ending"> {
  return exit.tag === "code" ? { exitCode: exit.val, ending: "exited" } : { exitCode: null, ending: exit.tag };
}
