// Carries OpenCode's events to `adapter.py`, and its replies back. It holds no policy.
import { Link } from "../server/link.mjs";

const SETTINGS = {};
const MAX_PROMPT = 1 << 20;
const link = new Link(SETTINGS); // one for all the projects that the host has open

// The host takes every export for a plugin, and silently runs on without one that throws here.
export const Autopolicy = async ({ client, directory, worktree }) => {
  const sessions = new Sessions(client, { folder: directory, worktree });
  const calls = new Calls(client, sessions);
  return {
    config: async (config) => calls.configure(config),
    "command.execute.before": async (input) => {
      sessions.get(input.sessionID).command = `/${input.command} ${input.arguments}`.trim();
    },
    "chat.message": (input, output) => relayPrompt(sessions, input, output).catch(() => {}),
    "tool.execute.before": (input, output) => calls.judge(input, output),
    "tool.execute.after": (input, output) => calls.finish(input, output).catch(() => {}),
    "experimental.session.compacting": async ({ sessionID }) => {
      Object.assign(sessions.get(sessionID), { isCompacting: true, started: false });
    },
    "experimental.chat.messages.transform": (_, { messages }) => dropAdvice(sessions, messages).catch(() => {}),
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" || type === "session.updated") sessions.get(properties.info.id).info = properties.info;
      else if (type === "session.deleted") sessions.delete(properties.info.id);
      else await calls.observe(type, properties).catch(() => {}); // An unanswered prompt stays with the human.
    },
  };
};

class Sessions extends Map {
  constructor(client, place) {
    super();
    Object.assign(this, { client, place });
  }

  get(id) {
    if (!this.has(id)) this.set(id, { agents: new Set(), calls: new Map(), unsaid: [], unheard: [] });
    return super.get(id);
  }

  /** Throws unless the whole chain of parents is known, since a subagent must never pass for the root. */
  async describe(id) {
    let root = await this.#info(id);
    while (root.parentID) root = await this.#info(root.parentID);
    return { ...this.place, session: root.id, subagent: root.id === id ? null : id };
  }

  /** Whether `id` names a session that exists and is no subagent's. */
  async isRoot(id) {
    if (typeof id !== "string" || !id) return false;
    const { data, response } = await this.client.session.get({ path: { id } });
    return data ? !data.parentID : response.status !== 404 && id.startsWith("ses");
  }

  async #info(id) {
    return (this.get(id).info ??= (await this.client.session.get({ path: { id }, throwOnError: true })).data);
  }
}

async function relayPrompt(sessions, { sessionID }, { message, parts }) {
  const session = sessions.get(sessionID);
  const { command } = session;
  session.command = undefined;
  session.agents.add(message.agent);
  // The host marks as synthetic what it adds itself: an attached file's text, or a subagent's report.
  const text = joined(parts.map((part) => part.type === "text" && !part.synthetic && !part.ignored && part.text));
  if (!text && !command) return;
  // It may withdraw a permission, so it goes with every event until it has been heard.
  const typed = { id: message.id, text: shortened(text), command };
  session.unheard.push(typed);
  const source = await sessions.describe(sessionID);
  if (source.subagent) return void (session.unheard = []);
  const start = session.started ? {} : await link.tell({ ...source, kind: "session-start" });
  session.started = true;
  const messages = [...session.unheard];
  const prompt = await link.tell({ ...source, kind: "prompt", text: typed.text, messages });
  if ("context" in prompt) session.unheard = session.unheard.filter((each) => !messages.includes(each));
  const context = joined([start.context, prompt.context]);
  if (!context) return;
  const id = `${parts.at(-1).id}a`; // Parts are kept in the order of their ids.
  parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
}

/** Takes our advice out of the copy of a session's history that is about to be summarized. */
async function dropAdvice(sessions, messages) {
  const session = messages.length && sessions.get(messages[0].info.sessionID);
  if (!session.isCompacting) return;
  session.isCompacting = false;
  const advice = new RegExp(SETTINGS.advice, "g");
  for (const part of messages.flatMap(({ parts }) => parts)) {
    if (part.type === "text" && part.synthetic) part.text = part.text.replace(advice, "");
    for (const key of ["output", "error"]) if (part.state?.[key]) part.state[key] = part.state[key].replace(advice, "");
  }
}

class Calls {
  #config = {};
  #prompts = new Map();
  #always = []; // what the human has allowed for good, which the host never asks about again

  constructor(client, sessions) {
    Object.assign(this, { client, sessions });
  }

  /** The last rule that matches wins, so ours must come before all the user's, from whichever file. */
  configure(config) {
    this.#config = config;
    const ours = Object.entries(config.permission ?? {}).filter(([key]) => key.endsWith(SETTINGS.mark));
    if (ours.length) config.permission = { ...Object.fromEntries(ours), ...config.permission };
  }

  async judge({ tool, sessionID, callID }, output) {
    const session = this.sessions.get(sessionID);
    const judged = JSON.stringify(output.args);
    const source = await this.sessions.describe(sessionID);
    const event = { ...source, id: callID, tool, arguments: JSON.parse(judged), shell: this.#config.shell };
    const reply = await link.decide({
      ...event,
      kind: "before-tool",
      messages: this.sessions.get(source.session).unheard,
      resumes_root: tool === "task" && (await this.sessions.isRoot(event.arguments.task_id)),
      pid: process.pid,
      rules: this.#rules(session),
    });
    if (reply.verdict === "deny") throw new Error(joined([reply.reason, reply.context]));
    if (session.calls.has(callID)) throw new Error("autopolicy cannot tell two calls with one id apart. Send one at a time.");
    // A later plugin may rewrite the arguments, and we answer only for what was judged.
    const isUnchanged = () => JSON.stringify(output.args) === judged;
    session.calls.set(callID, { event, reply, isUnchanged, waiting: reply.verdict === "ask" });
    session.unsaid.push(reply.context);
  }

  async finish({ sessionID, callID }, result) {
    const session = this.sessions.get(sessionID);
    const output = result?.output ?? joined((result?.content ?? []).map((block) => block.text));
    await this.#settle(session, callID, result?.metadata?.exit || result?.isError ? "failed" : "ran", output);
    if (!result) return;
    const context = joined(session.unsaid.splice(0));
    if (context && Array.isArray(result.content)) result.content.push({ type: "text", text: context });
    else if (context) result.output = joined([result.output, context]);
  }

  async observe(type, properties) {
    if (type === "permission.asked") return this.#onPrompt(properties);
    if (type === "permission.replied") return this.#onAnswer(properties);
    const part = type === "message.part.updated" ? properties.part : undefined;
    if (part?.type === "tool" && part.state.status === "error") {
      return this.#abandon(this.sessions.get(part.sessionID), part.callID); // It gets no `tool.execute.after`.
    }
    if (type === "session.idle") {
      const session = this.sessions.get(properties.sessionID);
      await Promise.all([...session.calls.keys()].map((id) => this.#abandon(session, id)));
    }
  }

  /** Only looks the verdict up: `opencode run` rejects a prompt that is not answered at once. */
  async #onPrompt({ id, sessionID, permission, always, tool }) {
    const call = this.sessions.get(sessionID).calls.get(tool?.callID);
    const isOurs = call?.reply.answers.includes(permission) && call.isUnchanged();
    this.#prompts.set(id, { permission, always, call, isOurs });
    if (isOurs) {
      await this.client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response: "once" } });
    } else if (call) {
      call.waiting = true;
      if (call.reply.verdict === "ask") await this.client.tui.showToast({ body: { message: call.reply.reason, variant: "warning", duration: 15000 } });
    }
  }

  #onAnswer({ requestID, reply }) {
    const { permission, always = [], call, isOurs } = this.#prompts.get(requestID) ?? {};
    this.#prompts.delete(requestID);
    if (reply === "always") this.#always.push(...always.map((pattern) => ({ permission, pattern, action: "allow" })));
    if (call && (!isOurs || reply === "reject")) call.waiting = reply === "reject";
  }

  #abandon(session, callID) {
    return this.#settle(session, callID, session.calls.get(callID)?.waiting ? "cancelled" : "failed", "");
  }

  async #settle(session, callID, ending, output) {
    const call = session.calls.get(callID);
    if (!session.calls.delete(callID)) return;
    const { context } = await link.tell({ ...call.event, kind: "after-tool", ending, output });
    session.unsaid.push(context);
  }

  /** The user can change agents in mid-turn, so the call may be from any that the session has had. */
  #rules(session) {
    const agents = Object.entries(this.#config.agent ?? {}).map(([key, agent]) => [agent?.name ?? key, agent?.permission]);
    const names = session.agents.size ? [...session.agents] : ["", ...agents.map(([name]) => name)];
    return {
      all: this.#config.permission,
      agents: names.map((name) => agents.find(([other]) => other === name)?.[1]),
      added: [...(session.info.permission ?? []), ...this.#always],
    };
  }
}

const shortened = (text) => (text.length > MAX_PROMPT ? `${text.slice(0, MAX_PROMPT / 2)}\n${text.slice(-MAX_PROMPT / 2)}` : text);
const joined = (texts) => texts.filter(Boolean).join("\n\n");
