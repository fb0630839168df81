/** What every call to the host goes through. */

import { HostError } from "../errors.js";

let connected = false;

/** Notes that the build is over: the host has called an export. */
export function connect(): void {
  connected = true;
}

export function isConnected(): boolean {
  return connected;
}

/** Fails at the author's line, where the engine would trap without one. */
export function requireHost(): void {
  if (!connected) {
    throw new Error("The top level runs at build time, when there is no host. Move this into a function.");
  }
}

/** How the bindings throw the error of a WIT `result`. */
interface Rejection {
  payload?: string | { kind: { tag: HostError["kind"] }; message: string };
}

/** Calls an import, and throws its error as a {@link HostError}, of the kind `plain` if that is just a sentence. */
export function callHost<T>(operation: () => T, plain: HostError["kind"] = "other"): T {
  requireHost();
  try {
    return operation();
  } catch (error) {
    const { payload } = error as Rejection;
    if (payload === undefined) {
      // The bindings check types in a realm of their own, whose errors are not ours and have none of the author's frames.
      const { name, message } = error as Error;
      throw !(error instanceof Error) && name === "TypeError" ? new TypeError(message) : error;
    }
    if (typeof payload === "string") throw new HostError(plain, payload);
    throw new HostError(payload.kind.tag, payload.message);
  }
}
