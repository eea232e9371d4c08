// Carries the events of DeepSeek Harness to `adapter.py`, and its replies back. It holds no policy.
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { Link } from "../server/link.mjs";

const SETTINGS = {};
const RECENT_MESSAGES = 8;

export const name = "autopolicy";
export const inject = ["tools", "llm", "agents"];

export function apply(ctx) {
  requireSupportedHost();
  const link = new Link(SETTINGS);
  ctx.effect(() => () => link.close());
  const hideFieldsOnce = recoverSchemas(ctx, link);
  judgeCalls(ctx, link, hideFieldsOnce);
  relayPrompts(ctx, link);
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
    const reply = open.get(exec)?.reply;
    if (!reply) return "autopolicy never saw this call, as another plugin answered first, so it did not run.";
    return reply.verdict === "deny" ? reply.reason : undefined;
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
    const context = await settle(exec, result);
    const decision = await next();
    if (!context) return decision;
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), message(exec.agent, context)] };
  }, { prepend: true });
  ctx.on("tools/result", settle); // Some failures skip the event above.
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
  ctx.on("agent/pre-step", async ({ agent }, next) => {
    const decision = await next();
    const typed = decision.kind === "enter" && !isSubagent(agent) ? decision.messages.filter(isFromUser) : [];
    if (!typed.length || !isSelected(ctx, agent)) return decision;
    const events = typed.map((each) => ({ kind: "prompt", text: textOf(each) }));
    if (!started.has(agent)) events.unshift({ kind: "session-start" });
    started.add(agent);
    const texts = [];
    for (const event of events) texts.push((await link.tell({ ...describeAgent(agent, agent), ...event })).context);
    const context = joined(texts);
    return context ? { ...decision, messages: [...decision.messages, message(agent, context)] } : decision;
  });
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

/** The latest [id, text] pairs, oldest first. The history that a fork begins with may be a subagent's. */
function userMessages(root) {
  const { session } = root;
  const events = session.eventAt ? undefined : session.events;
  const found = [];
  let index = isSubagent(root) ? 0 : (events?.length ?? session.seq);
  while (index-- > 0 && found.length < RECENT_MESSAGES) {
    const { type, data } = events ? events[index] : session.eventAt(index);
    if (type === "session/end-seed" && session.header.parentSession) break;
    if (type === "user/message" && isFromUser(data)) found.unshift([data.id, textOf(data)]);
  }
  return found;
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
