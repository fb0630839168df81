// Each function uses one part of the SDK, and reports what it saw.

import { ask, files, HostError, log, process, progress, settings, state } from "reeve-plugin";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

export function image() {
  return { text: "A pixel", title: "Drew", images: [Uint8Array.from(atob(PIXEL), (byte) => byte.charCodeAt(0))] };
}

export function failure() {
  return { text: "Try another way.", title: "Gave up", isError: true };
}

export function diagnostics() {
  console.log("from the console");
  for (const write of [log.debug, log.info, log.warn, log.error]) write("from the log");
  progress("Starting");
  progress("Half way", 0.5);
  return JSON.stringify(settings());
}

export function browse() {
  const paths = (/** @type {files.Listing} */ listing) => listing.entries.map(({ path }) => path);
  return JSON.stringify({
    stat: files.stat("a.txt"),
    part: new TextDecoder().decode(files.read("a.txt", { offset: 4, length: 3 }).bytes),
    peek: [files.read("a.txt", { length: 3, peek: true }).bytes.length, files.mayRead(["a.txt", "/"])],
    list: paths(files.list("sub")),
    walk: paths(files.walk({ glob: "*.md" })),
    truncated: files.walk({ limit: 1 }).truncated,
    search: files.search("TWO", { ignoreCase: true }).files.map(({ path, lines }) => [path, lines[0]?.number]),
    missing: failureOf(() => files.stat("missing")),
  });
}

export function change() {
  files.write("out/new.txt", "née");
  files.move("out/old.txt", "out/moved.txt");
  files.remove("out/gone.txt");
  const { digest } = files.read("out/edit.txt");
  files.apply([
    { type: "splice", path: "out/edit.txt", expect: { digest }, splices: [{ offset: 4, remove: 3, insert: "2" }] },
    { type: "write", path: "out/bytes.txt", expect: "absent", content: Uint8Array.of(0, 104, 105).subarray(1) },
  ]);
  return ["out/old.txt", "out/gone.txt"].map((path) => failureOf(() => files.stat(path))).join();
}

export function change_nothing() {
  return failureOf(() =>
    files.apply([
      { type: "write", path: "out/a.txt", content: "changed" },
      { type: "write", path: "out/b.txt", expect: "absent", content: "changed" },
    ]),
  );
}

export function large_file() {
  const bytes = new Uint8Array(9 << 20).fill(255);
  bytes[bytes.length - 1] = 7;
  files.write("out/large.bin", bytes);
  const read = files.readBytes("out/large.bin");
  return `${read.length} bytes, ending in ${read.at(-1)}; as text: ${failureOf(() => files.readText("out/large.bin"))}`;
}

export function refused_write() {
  files.write("elsewhere.txt", "text");
  return "written";
}

export function commands() {
  const missing = process.run(["cat", "missing"]);
  return JSON.stringify({
    input: process.run(["cat"], { input: "piped" }),
    cwd: process.shell("cat b.txt", { cwd: "sub" }).stdout,
    missing: [missing.exitCode, missing.stdout, missing.stderr.includes("missing")],
    merged: process.run(["cat", "missing"], { mergeOutput: true }).stdout.includes("missing"),
    slow: process.run(["sleep", "30"], { timeoutMs: 50 }).ending,
    refused: failureOf(() => process.run(["true"])),
  });
}

export function remember() {
  state.setJson("count", Number(state.getJson("count")) + 1);
  state.set("note/new", `${state.getText("note/old")}!`);
  state.remove("note/old");
  return JSON.stringify([state.keys("note/"), state.getBytes("count")?.length, state.getJson("none") === undefined]);
}

export function question() {
  return failureOf(() => ask.addFolder("missing", { reason: "to test the question" }));
}

export function questions() {
  const choices = ["main", { label: "next", description: "unreleased" }];
  return failureOf(() => ask.questions({ text: "Which branch?", choices }, { text: "Why?", multiple: true }));
}

export async function requests() {
  const [got, posted] = await Promise.all([
    fetch(`${settings().url}/v1/items?page=2`),
    globalThis.fetch(`${settings().url}/v1/items`, { method: "POST", headers: { "x-probe": "1" }, body: "née" }),
  ]);
  return JSON.stringify([await got.json(), got.headers.get("x-total"), posted.status, await posted.text()]);
}

export async function moved_page() {
  const page = await fetch(`${settings().url}/v1/old`);
  return JSON.stringify([page.url, page.redirected, await page.text()]);
}

export function wrong_type() {
  return files.readText(/** @type {never} */ (undefined));
}

export async function refused_request() {
  return (await fetch(`${settings().url}/private`)).text();
}

/** Tries the usual ways to open a file, read the environment and create a socket. */
export async function ambient() {
  const node = (/** @type {string} */ name) => import(["node", name].join(":"));
  const attempts = await Promise.allSettled([
    node("fs").then((fs) => fs.openSync("a.txt")),
    node("process").then(({ env }) => env.PATH),
    node("net").then(({ Socket }) => new Socket()),
  ]);
  const globals = ["require", "process", "Deno", "Bun", "os", "WebSocket"].filter((name) => name in globalThis);
  return JSON.stringify([attempts.map(({ status }) => status), globals]);
}

/** @param {() => unknown} operation */
function failureOf(operation) {
  try {
    operation();
    return "no failure";
  } catch (error) {
    if (error instanceof HostError) return error.kind;
    throw error;
  }
}
