import pytest

from autopolicy.guidance import nudges
from autopolicy.session.sessions import session_key
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE
from tests.support.oracles import program
from tests.support.plugin_host import plugin_host
from tests.support.project import write_files

UNSURE = 'host.review = () => ({ verdict: "ask", reason: "Unclear." });'
UNTIL = "for (let n = 0; n < 1000 && !({}); n++) await new Promise((done) => setTimeout(done, 10));"


@pytest.fixture
def dsh(home, project):
    with plugin_host(program("node"), "dsh", home, project) as host:
        host.say("Please tidy up.")
        yield host


def test_only_our_preset_and_a_custom_one_are_judged(dsh):
    for preset, ran in [("autopolicy", False), ("custom", False), ("workspace-write", True)]:
        dsh.run("host.preset = preset", preset=preset)
        assert dsh.call(FORBIDDEN)["ran"] is ran


def test_another_plugin_can_neither_skip_nor_overrule_us(dsh):
    dsh.run(
        UNSURE
        + 'const allow = async (_, next) => (host.skip || await next(), { kind: "allow" });'
        + 'host.on("tools/pre-execute", allow, { prepend: true })'
    )
    assert [dsh.call(command)["ran"] for command in (ROUTINE, REVIEWED, FORBIDDEN)] == [True, False, False]
    dsh.run("host.skip = true")
    assert "never saw" in dsh.call(ROUTINE)["told"]


def test_our_allow_does_not_overrule_another_plugin(dsh):
    dsh.run('host.on("tools/pre-execute", () => ({ kind: "deny", reason: "Theirs." }))')
    assert dsh.call(ROUTINE) == {"ran": False, "prompts": 0, "told": "Theirs."}


def test_a_refused_prompt_still_tells_the_model_why_it_was_asked(dsh):
    dsh.run(UNSURE)
    outcome = dsh.call(REVIEWED)
    assert (outcome["ran"], outcome["prompts"], "notes.txt" in outcome["told"]) == (False, 1, True)


def test_authority_is_the_humans_text_in_the_root_of_the_chain(dsh):
    review = dsh.run(
        """
        const below = (parent) => host.agent({ origin: "subagent", parentSession: parent.session.header.id });
        const child = below(host.root), grandchild = below(child);
        await host.say("From a plugin.", host.root, "plugin");
        await host.say("From the parent.", child);
        await host.say("From the child.", grandchild);
        await host.call({ command }, { agent: grandchild });
        host.agents.delete(host.root.session.header.id);
        await host.call({ command }, { agent: grandchild });
        return host.reviews.join();
        """,
        command=REVIEWED,
    )
    assert "Please tidy up." in review
    assert "From" not in review


def test_a_message_typed_during_the_review_takes_its_allow_back(dsh):
    dsh.run("const { review } = host; host.review = () => (host.root.steer(host.message('No, keep it.')), review())")
    assert dsh.call(REVIEWED)["prompts"] == 1


def test_a_slow_review_holds_up_no_other_call_and_ends_when_it_is_cancelled(dsh):
    outcomes = dsh.run(
        f"""
        const stop = new AbortController();
        let ended;
        host.review = (signal) => new Promise(() => signal.addEventListener("abort", () => (ended = true)));
        const slow = host.call({{ command: reviewed }}, {{ signal: stop.signal }});
        {UNTIL.format("host.reviews.length")}
        const quick = await host.call({{ command: routine }});
        stop.abort();
        return [quick.ran, (await slow).ran, ended];
        """,
        reviewed=REVIEWED,
        routine=ROUTINE,
    )
    assert outcomes == [True, False, True]


def test_a_fault_in_the_plugin_does_not_block_a_prompt(dsh):
    dsh.run('Object.defineProperty(host, "preset", { get() { throw new Error("broken") } })')
    assert dsh.say("Hello.") == ["Hello."]


def test_the_standing_guidance_returns_after_a_compaction(dsh):
    assert dsh.say("More.") == ["More."]
    dsh.run('host.emit("session/event", host.root.session, { type: "compaction/summary", data: {} })')
    assert "autopolicy checks each tool call" in dsh.say("More.")[1]


@pytest.mark.parametrize(
    ("setting", "chunk", "interrupts"),
    [
        ("auto", "text-delta", True),
        ("auto", "tool-call-delta", False),
        ("never", "text-delta", False),
        ("always", "", True),
    ],
)
def test_a_nudge_that_interrupts_goes_before_the_queued_turns(dsh, home, setting, chunk, interrupts):
    write_files(home, {".config/autopolicy/policy.toml": f'[guidance]\nnudge_interrupts = "{setting}"\n'})
    session = dsh.run(
        """
        host.root.followup(host.message("Queued."));
        for (const type of ["text-delta", chunk])
          host.emit("agent/assistant-stream", { agent: host.root, frame: { chunk: { type } } });
        return host.root.session.header.id;
        """,
        chunk=chunk,
    )
    nudges.send(str(home), session_key("dsh", session), "Be brief.")
    cancelled, (first, second) = dsh.run(
        "const pending = () => [...host.root.inbox.nextStep, ...host.root.inbox.nextTurn];"
        + UNTIL.format("pending().length > 1")
        + "return [host.root.cancelled, pending()];"
    )
    assert cancelled == ({"keepInbox": True} if interrupts else None)
    assert ("Be brief." in first["content"][0]["text"], first["source"]["kind"]) == (True, "plugin")
    assert second["content"][0]["text"] == "Queued."
