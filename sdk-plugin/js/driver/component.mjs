// Runs a program's top level in the engine, and makes a component of the snapshot.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { trace } from "../src/runtime/trace.js";
import { RULE_MARKER, SCHEMA_MARKER } from "./bundle.mjs";

/** @import { Program } from "./bundle.mjs" */

const WIT = ".reeve-sdk/wit";
const COMPONENTIZE = fileURLToPath(new URL("componentize.mjs", import.meta.url));

/** Finds the type and message in the engine's report of an exception. */
const EXCEPTION = /^Exception while .*\n(?:bundle\.js:\d+:\d+ )?([^]*?)\n(?:Additionally, |Stack:)/m;

/**
 * @param {string} toolchain
 * @param {Program} program
 * @param {string} scratch An empty folder.
 */
export function makeComponent(toolchain, program, scratch) {
  writeWorld(program, join(scratch, "wit"));
  writeFileSync(join(scratch, "bundle.js"), program.code);
  writeFileSync(join(scratch, "lines.js"), `export default ${JSON.stringify(JSON.stringify(program.lines))};`);

  // It takes a process of its own to capture what the engine prints. The toolchain grows its memory in small steps,
  // each of which starts a collection, and those are quicker on one thread.
  const disabled = program.usesFetch ? ["fetch-event"] : ["fetch-event", "http"];
  const child = spawnSync(process.execPath, ["--single-threaded-gc", COMPONENTIZE, toolchain, ...disabled], {
    cwd: scratch,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (child.error) throw child.error;

  const parameters = [];
  const rules = [];
  for (const line of child.stdout.split("\n")) {
    if (line.startsWith(SCHEMA_MARKER)) parameters.push(line.slice(SCHEMA_MARKER.length));
    else if (line.startsWith(RULE_MARKER)) rules.push(line.slice(RULE_MARKER.length));
    else if (line) console.error(line);
  }
  if (child.status !== 0) throw new Error(explain(child.stderr, program) || `The build was ended by ${child.signal}.`);
  return { component: readFileSync(join(scratch, "component.wasm")), parameters, rules };
}

/**
 * Writes the WIT package with a world of just what the program uses. The engine adds WASI itself.
 *
 * @param {Program} program
 * @param {string} folder
 */
function writeWorld({ imports, exports }, folder) {
  const contract = join(folder, "deps/reeve");
  mkdirSync(contract, { recursive: true });
  for (const name of readdirSync(WIT)) {
    if (name.endsWith(".wit") && name !== "worlds.wit") copyFileSync(join(WIT, name), join(contract, name));
  }
  const items = [
    ...imports.map((name) => `import ${name};`),
    ...exports.map((name) => `export reeve:plugin/${name}@1.0.0;`),
  ];
  writeFileSync(join(folder, "world.wit"), `package reeve:build;\nworld plugin {\n${items.join("\n")}\n}\n`);
}

/**
 * Words an exception of the top level in terms of the author's files. Any other failure is passed on.
 *
 * @param {string} report
 * @param {Program} program
 */
function explain(report, { lines }) {
  const headline = EXCEPTION.exec(report)?.[1];
  if (!headline) return report.trim();
  return [headline, ...trace(report, lines).map((place) => `    at ${place}`)].join("\n");
}
