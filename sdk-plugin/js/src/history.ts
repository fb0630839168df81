/**
 * What the session has stored, with the `history` capability.
 *
 * @module
 */

import * as wit from "reeve:plugin/history@1.0.0";
import { callHost } from "./runtime/host.js";

/**
 * The text of the entry with this number: a message, a result, or the whole of an output that was shortened.
 * It throws a `HostError` if there is none.
 */
export function read(entry: number): string {
  return callHost(() => wit.read(BigInt(entry)));
}
