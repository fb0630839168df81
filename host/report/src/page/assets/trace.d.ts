// What the page reads of the types in trace/model.rs.

export type State = "ok" | "failed" | "running" | "interrupted";

/** A span that the page already has is only its id. */
export interface Update {
  edition: number;
  trace: Outline;
  spans: (Span | string)[];
}

export interface Outline {
  session: { id: string; title: string; workspace: string; model: string; created: string };
  running: boolean;
  totals: Totals;
  turns: Turn[];
  findings: Finding[];
}

export interface Usage {
  input: number;
  cached: number;
  output: number;
}

export interface Totals extends Usage {
  requests: number;
  failed_requests: number;
  unpriced_requests: number;
  cache_share: number | null;
  cost: number | null;
  tool_calls: number;
  failed_tool_calls: number;
  refusals: number;
}

export interface Turn {
  number: number;
  model: string;
  start_ms: number;
  duration_ms: number;
  state: State;
  status: string | null;
  limit: string | null;
  error: { message: string } | null;
  inherited: boolean;
  totals: Totals;
}

export interface Finding {
  kind: string;
  turn: number | null;
  message: string;
  spans: string[];
}

export interface ChangedFile {
  path: string;
  change: string;
  diff: string | null;
  no_diff: string | null;
}

export type Span = Detail & {
  id: string;
  parent: string | null;
  turn: number | null;
  agent: string | null;
  start_ms: number;
  duration_ms: number | null;
  state: State;
  title: string;
};

export type ModelSpan = Extract<Span, { kind: "model" }>;

type Detail =
  | { kind: "prompt" | "nudge" | "check" | "notice" | "context" | "undo"; text: string }
  | { kind: "command" | "request" | "refusal" | "hook" | "agent" }
  | { kind: "tool"; name: string; arguments: string; result: string | null }
  | { kind: "files"; files: ChangedFile[] }
  | {
      kind: "model";
      usage: Usage | null;
      cost: number | null;
      first_token_ms: number | null;
      text: string;
      reasoning: string;
      error: string | null;
    };
