// Carries the events of DeepSeek Harness to `adapter.py`, and its replies back. It holds no policy.
import { randomUUID } from "node:crypto";
import { unwatchFile, watchFile } from "node:fs";
import { createRequire } from "node:module";
import { Link } from "../server/link.mjs";

const SETTINGS = {};
const RECENT_MESSAGES = 8;
const BELL_MILLISECONDS = 150;

export const name = "autopolicy";
export const inject = ["tools", "llm", "agents"];

export function apply(ctx) {
  requireSupportedHost();
  const link = new Link(SETTINGS);
  ctx.effect(() => () => link.close());
  const hideFieldsOnce = recoverSchemas(ctx, link);
  judgeCalls(ctx, link, hideFieldsOnce);
  relayPrompts(ctx, link);
  relayNudges(ctx, link);
  ctx.provide("autopolicy", {}); // The agent loop waits for this, so there is no agent without the plugin.
}

function requireSupportedHost() {
  const { version } = createRequire(process.argv[1])("@deepseek-ai/dsh-tools/package.json");
  if (SETTINGS.versions.includes(version)) return;
  throw new Error(
    `autopolicy supports dsh ${SETTINGS.versions.join(", ")}, and this is ${version}. Use one of those, ` +
      "upgrade autopolicy and run `autopolicy install dsh`, or run `autopolicy uninstall dsh`.",
  );
}

function judgeCalls(ctx, link, hideFieldsOnce) {
  const open = new Map(); // by the host's own object for the call
  const unjudged = new WeakSet(); // made under another preset

  ctx.on("tools/pre-execute", async (exec, next) => {
    const root = rootOf(ctx, exec.agent);
    if (!isSelected(ctx, root)) {
      unjudged.add(exec);
      return next();
    }
    const event = describeCall(ctx, exec, root);
    const serve = (question, signal) =>
      question.kind === "review" ? complete(ctx, root, question, signal) : userMessages(root);
    const reply = await link.decide({ ...event, kind: "before-tool" }, { signal: exec.signal, serve });
    open.set(exec, { event, reply });
    if (reply.hide_fields) hideFieldsOnce(exec.agent);
    if (reply.verdict === "deny") return { kind: "deny", reason: reply.reason };
    const others = await next();
    if (reply.verdict === "allow" || !["allow", "ask"].includes(others.kind)) return others;
    return { kind: "ask", reason: joined([reply.reason, others.reason]) };
  }, { prepend: true });

  // Another plugin can skip the listener above, or overrule it.
  ctx.tools.guard((exec) => {
    if (unjudged.has(exec)) return undefined;
    const { reply, asked } = open.get(exec) ?? {};
    if (!reply) return "autopolicy never saw this call, as another plugin answered first, so it did not run.";
    return reply.verdict === "allow" || (reply.verdict === "ask" && asked) ? undefined : reply.reason;
  });
  ctx.on("session/event", (session, { type, data }) => {
    if (type !== "approval/asked") return;
    for (const [exec, call] of open) call.asked ||= exec.agent.session === session && exec.callId === data.callId;
  });

  ctx.on("tools/execute", (exec, next) => {
    if (open.has(exec)) open.get(exec).started = true;
    return next();
  }, { prepend: true });

  ctx.on("approval/request", async (request, next) => {
    const found = [...open].find(([exec, call]) =>
      exec.agent === request.agent && exec.callId === request.callId && exec.name === request.toolName &&
      call.reply.escalation !== undefined && !call.escalated);
    if (!found) return next();
    const [, call] = found;
    if (!call.started) {
      const outcome = await next();
      call.approved = outcome === "allowed-once" && request.reason?.includes(call.reply.reason);
      return outcome;
    }
    if (request.reason !== call.reply.escalation) return next();
    call.escalated = true;
    // Our own prompt named the request to leave the sandbox, so the human is not asked twice.
    const granted = call.approved || (await link.tell({ ...call.event, kind: "use-grant" })).granted;
    return granted === true ? "allowed-once" : next();
  }, { prepend: true });

  /** Gives the text for the model. */
  async function settle(exec, result) {
    const call = open.get(exec);
    if (!open.delete(exec)) return "";
    if (call.reply.verdict === "deny" && !exec.signal?.aborted) return call.reply.context;
    const ending = !call.started ? "cancelled" : result.isError || result.value?.exitCode ? "failed" : "ran";
    const after = await link.tell({ ...call.event, kind: "after-tool", ending, output: textOf(result) });
    const refused = call.reply.verdict === "ask" && !call.started; // The host drops our reason then.
    return joined([refused && call.reply.reason, call.reply.context, after.context]);
  }

  ctx.on("tools/post-execute", async (exec, result, next) => {
    const context = await settle(exec, result).catch(() => "");
    const decision = await next();
    if (!context) return decision;
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message(exec.agent, context)] };
  }, { prepend: true });

  // Some failures skip the event above.
  ctx.on("tools/result", async (exec, result) => {
    const context = await settle(exec, result);
    if (context) exec.agent.inject(message(exec.agent, context));
  });
}

function recoverSchemas(ctx, link) {
  const recovering = new WeakSet();
  ctx.on("system-prompt/assemble", async (_, { agent }, next) => {
    const assembly = await next();
    if (!recovering.delete(agent)) return assembly;
    const { hide = [] } = await link.tell({ ...describeAgent(agent, rootOf(ctx, agent)), kind: "model-request" });
    const tools = assembly.tools.map((tool) => {
      const properties = { ...tool.parameters?.properties };
      if (!hide.length || !hide.every((field) => field in properties)) return tool;
      for (const field of hide) delete properties[field];
      return { ...tool, parameters: { ...tool.parameters, properties } };
    });
    return { ...assembly, tools };
  }, { prepend: true });
  return (agent) => recovering.add(agent);
}

function relayPrompts(ctx, link) {
  const started = new WeakSet();
  ctx.on("session/event", (session, { type }) => {
    if (type === "compaction/summary") started.delete(session); // The standing guidance is gone with the history.
  });

  async function contextFor(agent, messages) {
    const events = messages.filter(isFromUser).map((each) => ({ kind: "prompt", text: textOf(each) }));
    if (!events.length || isSubagent(agent) || !isSelected(ctx, agent)) return "";
    if (!started.has(agent.session)) events.unshift({ kind: "session-start" });
    started.add(agent.session);
    const texts = [];
    for (const event of events) texts.push((await link.tell({ ...describeAgent(agent, agent), ...event })).context);
    return joined(texts);
  }

  ctx.on("agent/pre-step", async ({ agent }, next) => {
    const decision = await next();
    const context = decision.kind === "enter" && (await contextFor(agent, decision.messages).catch(() => ""));
    return context ? { ...decision, messages: [...decision.messages, message(agent, context)] } : decision;
  });
}

function relayNudges(ctx, link) {
  const streaming = new WeakSet(); // sessions in which the last thing to happen was a piece of an answer's text
  const note = (session, chunk) => streaming[chunk?.type === "text-delta" ? "add" : "delete"](session);
  ctx.on("agent/assistant-stream", ({ agent, frame }) => void note(agent.session, frame.chunk));
  ctx.on("session/event", (session, { type, data }) => {
    if (type === "assistant/chunk" || type === "step/end") note(session, data.chunk); // 0.1.2 has only this.
  });
  const activityOf = (agent) => (agent.status === "idle" ? "idle" : streaming.has(agent.session) ? "streaming" : "working");

  async function answerBell(agent) {
    if (isSubagent(agent) || !isSelected(ctx, agent)) return;
    const activity = activityOf(agent);
    const { text, action } = await link.tell({ ...describeAgent(agent, agent), kind: "nudge", activity });
    if (!text) return;
    const nudge = message(agent, text);
    // Steering opens a turn when there is none, so it is right whatever the agent has gone on to do meanwhile.
    if (action !== "interrupt" || activityOf(agent) !== activity) return agent.steer(nudge);
    agent.cancel({ kind: "user" }, { keepInbox: true });
    agent.followup(nudge);
    if (agent.inbox.nextTurn.length > 1 && agent.inbox.remove(nudge.id)) agent.inbox.prepend("next-turn", nudge);
  }

  function onBell({ size }) {
    if (size) for (const agent of ctx.agents.list()) answerBell(agent).catch(() => {});
  }
  watchFile(SETTINGS.bell, { interval: BELL_MILLISECONDS, persistent: false }, onBell);
  ctx.effect(() => () => unwatchFile(SETTINGS.bell, onBell));
}

function describeAgent(agent, root) {
  const { header } = root.session;
  return {
    session: isSubagent(root) ? header.parentSession : header.id,
    folder: header.cwd ?? process.cwd(),
    subagent: isSubagent(agent) ? agent.session.header.id : null,
  };
}

function describeCall(ctx, { agent, name, callId, arguments: args }, root) {
  const { session } = agent;
  const { mode, workspaceRoot } = ctx.get("sandboxPolicy")?.resolve({ session }) ?? {};
  return {
    ...describeAgent(agent, root),
    id: callId,
    tool: name,
    arguments: args,
    fields: Object.keys(ctx.tools.get(name, agent)?.parameters?.properties ?? {}),
    cwd: ctx.get("workingDirectory")?.get(session) ?? session.header.cwd ?? process.cwd(),
    sandbox_mode: mode,
    sandbox_root: workspaceRoot,
    attended: Boolean(ctx.get("approval")) && !ctx.get("headlessStartup"),
  };
}

/** The topmost agent that is still alive, which is a subagent if its parent has gone. */
function rootOf(ctx, agent) {
  if (!agent) throw new Error("autopolicy cannot judge a call that no agent made, so it did not run.");
  const parent = isSubagent(agent) && ctx.agents.get(agent.session.header.parentSession);
  return parent ? rootOf(ctx, parent) : agent;
}

/** False only where the user has chosen another preset. Some profiles have none. */
function isSelected(ctx, root) {
  const presets = ctx.get("permissionPresets");
  if (!presets?.names.includes(SETTINGS.preset) || isSubagent(root)) return true;
  const { session } = root;
  let current;
  try {
    current = presets.current(session);
  } catch {
    current = presets.current(session.events);
  }
  return current === SETTINGS.preset || current === "custom";
}

/** The latest [id, text] pairs, oldest first, ending with what the user has typed for the next step. */
function userMessages(root) {
  if (isSubagent(root)) return [];
  const { session } = root;
  const events = session.eventAt ? undefined : session.events;
  const found = root.inbox.nextStep.filter(isFromUser);
  let index = events?.length ?? session.seq;
  while (index-- > 0 && found.length < RECENT_MESSAGES) {
    const { type, data } = events ? events[index] : session.eventAt(index);
    if (type === "session/end-seed" && session.header.parentSession) break; // It may be a subagent's fork.
    if (type === "user/message" && isFromUser(data)) found.unshift(data);
  }
  return found.map((each) => [each.id, textOf(each)]);
}

/** One request to the session's model. The host reports a failed one as its finish, and does not throw. */
async function complete(ctx, root, question, signal, effort = { reasoningEffort: "off" }) {
  const { provider, model } = root.session.requestHeader().config;
  const request = { provider, model, system: question.instructions, messages: [message(root, question.request)] };
  const answer = { text: "" };
  try {
    for await (const chunk of ctx.llm.stream({ ...request, ...effort, temperature: 0, maxTokens: 2048, signal })) {
      if (chunk.type === "text-delta") answer.text += chunk.text;
      if (chunk.type === "finish") Object.assign(answer, { finish: chunk.reason.kind, code: chunk.reason.failure?.code });
    }
  } catch (error) {
    Object.assign(answer, { finish: "error", code: error?.code });
  }
  const mustReason = answer.code === "UNSUPPORTED_REASONING_EFFORT" && effort.reasoningEffort;
  return mustReason ? complete(ctx, root, question, signal, {}) : answer;
}

/** Each format of the session log rejects the other's `source`. */
function message(agent, text) {
  const source = agent.session.header.version >= 4 ? { kind: `plugin:${name}` } : { kind: "plugin", plugin: name };
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

const isSubagent = (agent) => agent.session.header.origin === "subagent";
const isFromUser = ({ source }) => source?.kind === "user";
const textOf = ({ content }) => content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
const joined = (texts) => texts.filter(Boolean).join("\n\n");
