/**
 * The session's plan and goal, with the `plan` capability. Every function throws a `HostError` if it fails.
 *
 * @module
 */

import * as wit from "reeve:plugin/plan@1.0.0";
import { callHost } from "./runtime/host.js";

export interface Step {
  /** One line. */
  text: string;
  status: "pending" | "in-progress" | "completed";
}

/** What the session works towards over many answers. */
export interface Goal {
  objective: string;
  status: "active" | "complete" | "blocked" | "paused" | "exhausted" | "other";
  tokenBudget: number | null;
  /** Output, and input that was not cached. */
  tokensUsed: number;
  /** How often the model has been sent back to it. */
  continuations: number;
}

/** The plan, which may be empty. */
export function steps(): Step[] {
  return callHost(() => wit.steps()).map(({ text, status }) => ({ text, status }));
}

/** Replaces the plan with at most 50 steps, of which at most one is in progress. */
export function setSteps(steps: readonly Step[]): void {
  callHost(() => wit.setSteps(steps.map(({ text, status }) => ({ text, status }))));
}

/** The latest goal. */
export function currentGoal(): Goal | undefined {
  const goal = callHost(() => wit.currentGoal());
  return goal && liftGoal(goal);
}

/** Sets a goal. Only the user can replace one that is active, paused or exhausted. */
export function startGoal(objective: string, { tokenBudget }: { tokenBudget?: number } = {}): Goal {
  const budget = tokenBudget === undefined ? undefined : BigInt(Math.max(0, Math.ceil(tokenBudget)));
  return liftGoal(callHost(() => wit.startGoal(objective, budget)));
}

/** Ends the goal as complete, or else as blocked. */
export function endGoal({ isComplete }: { isComplete: boolean }): Goal {
  return liftGoal(callHost(() => wit.endGoal(isComplete)));
}

function liftGoal({ objective, status, tokenBudget, tokensUsed, continuations }: wit.Goal): Goal {
  return {
    objective,
    status: status.tag,
    tokenBudget: tokenBudget === undefined ? null : Number(tokenBudget),
    tokensUsed: Number(tokensUsed),
    continuations,
  };
}
