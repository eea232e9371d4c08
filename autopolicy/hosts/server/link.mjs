// A plugin's end of the protocol in `lines.py`. The installer puts this file's text in place of its import.
import { spawn } from "node:child_process";
import { parse } from "node:path";

const PROTOCOL = 1;
const MAX_EVENT_BYTES = 32 << 20;
const MAX_OUTPUT = 1 << 16; // of a tool's output, which only advice reads
const DECISION_SECONDS = 50;
const ADVICE_SECONDS = 10;

class Lost extends Error {}

export class Link {
  #child;
  #requests = 0;

  /** `variables` names all that the child inherits, since a project's `.env` reaches the host's environment. */
  constructor({ host, argv, variables }) {
    Object.assign(this, { host, argv, variables });
  }

  /** The reply to a tool call. Every failure, and every reply that is no verdict, is a denial with a reason. */
  async decide(event, options = {}) {
    let cause = "it gave no verdict";
    try {
      const reply = await this.#ask(event, { ...options, seconds: DECISION_SECONDS });
      if (["allow", "ask", "deny"].includes(reply?.verdict) && reply.reason) return reply;
    } catch (error) {
      cause = error.message;
    }
    const repair = `If this goes on, the user can repair it with: autopolicy install ${this.host}`;
    return { verdict: "deny", reason: `autopolicy could not judge this call, so it did not run: ${cause}. ${repair}` };
  }

  /** The reply to any other event. A failure is an empty one, so that it never blocks a prompt or loses a result. */
  async tell(event) {
    const clipped = event.output ? { ...event, output: event.output.slice(0, MAX_OUTPUT) } : event;
    return (await this.#ask(clipped, { seconds: ADVICE_SECONDS }).catch(() => null)) ?? {};
  }

  close() {
    this.#child?.stdin.end();
    this.#child = undefined;
  }

  /** The child holds no state, so a new one can answer for one that was killed or upgraded. */
  async #ask(event, options) {
    const deadline = performance.now() + options.seconds * 1000;
    try {
      return await this.#exchange(event, options, deadline);
    } catch (error) {
      if (error instanceof Lost) return this.#exchange(event, options, deadline);
      throw error;
    }
  }

  async #exchange(event, { seconds, signal, serve }, deadline) {
    signal?.throwIfAborted();
    const child = (this.#child ??= this.#start());
    const id = ++this.#requests;
    const line = JSON.stringify({ v: PROTOCOL, id, host: this.host, event, env: child.env });
    if (Buffer.byteLength(line) >= MAX_EVENT_BYTES) throw new Error("it is larger than the limit of 32 MiB");
    const request = { serve };
    const reply = new Promise((resolve, reject) => Object.assign(request, { resolve, reject }));
    const cancel = () => {
      child.send({ cancel: id });
      request.reject(new Error("it was cancelled"));
    };
    const timer = setTimeout(() => {
      request.reject(new Error(`no answer came within ${seconds} seconds`));
      if (seconds === DECISION_SECONDS) child.drop("was stuck");
    }, deadline - performance.now());
    signal?.addEventListener("abort", cancel);
    child.open.set(id, request);
    child.env = undefined;
    child.stdin.write(line + "\n");
    try {
      return await reply;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      child.open.delete(id);
      request.callbacks?.abort();
    }
  }

  #start() {
    const [program, ...args] = this.argv;
    const env = Object.fromEntries(this.variables.flatMap((name) => (name in process.env ? [[name, process.env[name]]] : [])));
    const python = spawn(program, args, { env, cwd: parse(program).root, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const child = {
      stdin: python.stdin,
      env: { ...process.env },
      open: new Map(),
      send: (message) => python.stdin.write(JSON.stringify(message) + "\n"),
      drop: (how) => {
        if (this.#child === child) this.#child = undefined;
        python.kill("SIGKILL");
        for (const request of child.open.values()) request.reject(new Lost(`its process ${how}`));
      },
    };
    python.on("error", (error) => child.drop(`did not start (${error.code})`));
    python.on("close", () => child.drop("is missing or has crashed"));
    python.stdin.on("error", () => child.drop("is missing or has crashed"));
    let unread = "";
    python.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop();
      for (const line of lines) receive(child, line).catch(() => child.drop("sent a line that cannot be read"));
    });
    for (const handle of [python, python.stdin, python.stdout]) handle.unref?.(); // The host must be free to exit.
    return child;
  }
}

async function receive(child, line) {
  const { id, reply, error, callback, request: question } = JSON.parse(line);
  const request = child.open.get(id);
  if (!request) return;
  if (error !== undefined) return request.reject(new Error(error));
  if (callback === undefined) return request.resolve(reply);
  request.callbacks ??= new AbortController();
  try {
    child.send({ callback, result: await request.serve(question, request.callbacks.signal) });
  } catch (failure) {
    child.send({ callback, error: failure?.name ?? "Error" }); // Its message could hold a key.
  }
}
