/**
 * The session's other tools, with the `tools` capability. Every function throws a `HostError` if it fails.
 *
 * @module
 */

import * as wit from "reeve:plugin/tools@1.0.0";
import { callHost } from "./runtime/host.js";

export interface Entry {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. */
  parameters: Record<string, unknown>;
  /** Whether it is left out of the model's list of tools. */
  isDeferred: boolean;
}

/** Every tool that the model may call. */
export function list(): Entry[] {
  return callHost(() => wit.list()).map(({ name, description, parameters, isDeferred }) => ({
    name,
    description,
    parameters: JSON.parse(parameters) as Entry["parameters"],
    isDeferred,
  }));
}

/**
 * If this call then ends without an error, runs the named tool, whose result takes the place of this one.
 *
 * A plugin cannot make up a call: `name` must be one of this call's arguments, and any `args` another of them, which
 * may be an object's JSON.
 */
export function handOver(name: string, args: object | string = {}): void {
  callHost(() => wit.handOver(name, typeof args === "string" ? args : JSON.stringify(args)));
}
