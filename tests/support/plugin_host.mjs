// Stand-ins for dsh and OpenCode, with only the seams that the plugins use. The real hosts are in the product test.
// usage: node plugin_host.mjs HOST PLUGIN FOLDER. Each line in is a script that sees `host`; each line out, its value.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [kind, file, folder] = process.argv.slice(2);
const plugin = await import(pathToFileURL(file));
let serial = 0;

function dsh() {
  const listeners = {};
  const agents = new Map();
  const on = (name, listener, { prepend } = {}) => (listeners[name] ??= [])[prepend ? "unshift" : "push"](listener);
  const emit = (name, ...args) => listeners[name]?.forEach((listener) => listener(...args));
  const waterfall = (name, args, last, index = 0) =>
    listeners[name]?.[index] ? listeners[name][index](...args, () => waterfall(name, args, last, index + 1)) : last();
  const fields = { command: {}, workdir: {}, sandbox_permissions: {}, justification: {} };
  const services = {
    approval: {},
    sandboxPolicy: { resolve: () => ({ mode: "workspace-write", workspaceRoot: folder }) },
    permissionPresets: { names: ["autopolicy"], current: () => host.preset },
  };
  let guard;

  const host = {
    on, emit, agents,
    preset: "autopolicy",
    human: "rejected",
    reviews: [],
    review: () => ({ verdict: "allow", reason: "Asked for." }),
    message: (text, kind = "user") => ({ id: `m${++serial}`, content: [{ type: "text", text }], source: { kind } }),

    agent(header = {}) {
      const session = { header: { id: `s${++serial}`, cwd: folder, ...header }, events: [], requestHeader: () => ({ config: {} }) };
      const inbox = {
        nextStep: [],
        nextTurn: [],
        remove: (id) => inbox.nextTurn.splice(inbox.nextTurn.findIndex((each) => each.id === id), 1),
        prepend: (_, message) => inbox.nextTurn.unshift(message),
      };
      const steer = (message) => inbox.nextStep.push(message);
      const agent = { session, inbox, status: "running", steer, inject: steer, followup: (message) => inbox.nextTurn.push(message) };
      agent.cancel = (_, options) => (agent.cancelled = options);
      agents.set(session.header.id, agent);
      return agent;
    },

    async say(text, agent = host.root, kind = "user") {
      const enter = () => ({ kind: "enter", messages: [host.message(text, kind)] });
      const { messages } = await waterfall("agent/pre-step", [{ agent }], enter);
      agent.session.events.push(...messages.map((data) => ({ type: "user/message", data })));
      return messages.map(({ content }) => content[0].text);
    },

    async call(args, { agent = host.root, signal = new AbortController().signal } = {}) {
      const exec = { name: "bash", arguments: args, callId: `c${++serial}`, agent, signal };
      let prompts = 0;
      const approve = async (reason) => {
        emit("session/event", agent.session, { type: "approval/asked", data: { callId: exec.callId } });
        const request = { agent, toolName: exec.name, callId: exec.callId, reason };
        return (await waterfall("approval/request", [request], () => ++prompts && host.human)) === "allowed-once";
      };
      const gate = await waterfall("tools/pre-execute", [exec], () => ({ kind: "allow" }));
      let error = gate.kind === "deny" ? gate.reason : gate.kind === "ask" && !(await approve(gate.reason)) ? "rejected" : guard(exec);
      const mode = args.sandbox_permissions;
      const run = async () => (mode && !(await approve(`escalate sandbox to ${mode}: ${args.justification}`)) ? "rejected" : undefined);
      error ??= await waterfall("tools/execute", [exec], run);
      const result = { content: [{ type: "text", text: error ?? "ok" }], isError: Boolean(error) };
      const { additionalContexts = [] } = await waterfall("tools/post-execute", [exec, result], () => ({ kind: "accept" }));
      emit("tools/result", exec, result);
      return { ran: !error, prompts, told: [result, ...additionalContexts].map(({ content }) => content[0].text).join("\n") };
    },
  };

  plugin.apply({
    on,
    effect() {},
    provide() {},
    get: (name) => services[name],
    agents: { get: (id) => agents.get(id), list: () => [...agents.values()] },
    tools: { guard: (check) => (guard = check), get: () => ({ parameters: { properties: fields } }) },
    llm: {
      async *stream({ messages, signal }) {
        host.reviews.push(messages[0].content[0].text);
        const { failure, ...verdict } = await host.review(signal);
        yield { type: "text-delta", text: JSON.stringify(verdict) };
        yield { type: "finish", reason: failure ? { kind: "error", failure } : { kind: "stop" } };
      },
    },
  });
  return Object.assign(host, { root: host.agent() });
}

async function opencode() {
  const sessions = { ses_root: { id: "ses_root" }, ses_child: { id: "ses_child", parentID: "ses_root" } };
  const answered = new Set();
  const client = {
    session: { get: async ({ path: { id } }) => ({ data: sessions[id], response: { status: sessions[id] ? 200 : 404 } }) },
    postSessionIdPermissionsPermissionId: async ({ path }) => answered.add(path.permissionID),
    tui: { showToast: async ({ body }) => host.toasts.push(body.message) },
  };
  const hooks = await plugin.Autopolicy({ client, directory: folder, worktree: folder });
  await hooks.config({ permission: { "bash**": "ask" } });
  const emit = (type, properties) => hooks.event({ event: { type, properties } });

  const host = {
    hooks,
    toasts: [],

    async say(text, sessionID = "ses_root", part = {}) {
      const parts = [{ id: `p${++serial}`, type: "text", text, ...part }];
      await hooks["chat.message"]({ sessionID }, { message: { id: `m${serial}`, agent: "build" }, parts });
      return parts.map((each) => each.text);
    },

    async call(args, { sessionID = "ses_root", tool = "bash", laterPlugin } = {}) {
      const input = { tool, sessionID, callID: `c${++serial}` };
      try {
        await hooks["tool.execute.before"](input, { args });
      } catch (error) {
        return { ran: false, prompts: 0, told: error.message };
      }
      laterPlugin?.(args);
      const id = `per_${serial}`;
      await emit("permission.asked", { id, sessionID, permission: tool, always: [], tool: input });
      const ran = answered.delete(id);
      await emit("permission.replied", { requestID: id, reply: ran ? "once" : "reject" });
      if (!ran) return { ran, prompts: 1, told: "rejected" };
      const result = { output: "ok", metadata: { exit: 0 } };
      await hooks["tool.execute.after"](input, result);
      return { ran, prompts: 0, told: result.output };
    },
  };
  return host;
}

const host = await { dsh, opencode }[kind]();
const AsyncFunction = (async () => {}).constructor;
for await (const line of createInterface({ input: process.stdin })) {
  const { script, values } = JSON.parse(line);
  console.log(JSON.stringify((await new AsyncFunction("host", ...Object.keys(values), script)(host, ...Object.values(values))) ?? null));
}
