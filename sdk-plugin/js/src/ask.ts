/**
 * Questions for the user, with the `ask` capability.
 *
 * @module
 */

import * as wit from "reeve:plugin/ask@1.0.0";
import { callHost } from "./runtime/host.js";

export interface FolderRequest {
  /** Why. The user is shown this as the tool's own words. */
  reason: string;
  /** The default is `read`. `write` includes it. */
  access?: "read" | "write";
  /** The default is `turn`. */
  duration?: "turn" | "session";
}

/** Asks to work in a folder besides the workspace. Gives its resolved path, or throws a `HostError`. */
export function addFolder(path: string, request: FolderRequest): string {
  const { reason, access = "read", duration = "turn" } = request;
  return callHost(() => wit.addFolder({ path, reason, access, duration }), "denied");
}

export interface Question {
  text: string;
  /** At most eight. The user can always answer in their own words. */
  choices?: (string | { label: string; description: string })[];
  /** Whether several may be chosen. */
  multiple?: boolean;
}

export interface Answer {
  /** The labels that the user chose. */
  chosen: string[];
  /** Any words of their own. */
  words?: string;
}

/** Puts one to four questions. Gives an answer for each, or throws a `HostError`. */
export function questions(...asked: Question[]): Answer[] {
  const written = asked.map(({ text, choices = [], multiple = false }) => ({
    text,
    choices: choices.map((choice) => (typeof choice === "string" ? { label: choice, description: "" } : choice)),
    multiple,
  }));
  return callHost(() => wit.questions(written), "denied");
}
