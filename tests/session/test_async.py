import asyncio
import threading

import pytest

from autopolicy import ToolCall, Verdict
from tests.support.sessions import LEAVE, PUSH, ScriptedReviewer, reply

LEAVING = ToolCall.shell("ls ..", id="1", escalation=LEAVE)


def test_the_whole_flow(engine):
    async def reviewer(instructions, request):
        assert threading.current_thread() is threading.main_thread()
        return reply("allow")

    async def flow():
        session = engine.session("one")
        assert await session.start_async() == session.start()
        await session.add_user_message_async("Look around.")
        assert (await session.decide_async(LEAVING, reviewer=reviewer)).granted
        assert (await session.recall_async(LEAVING)).granted
        assert await session.use_grant_async(LEAVING)
        await session.settle_async(LEAVING)
        assert not await session.hide_sandbox_fields_async()
        assert (await session.decide_async(PUSH, reviewer=ScriptedReviewer("deny"))).verdict is Verdict.DENY

    asyncio.run(flow())


def test_many_slow_reviews_hold_up_no_routine_call(session):
    async def flow():
        all_waiting, release = asyncio.Barrier(41), asyncio.Event()

        async def reviewer(*_):
            await all_waiting.wait()
            await release.wait()
            return reply("allow")

        reviews = asyncio.gather(*(session.decide_async(PUSH, reviewer=reviewer) for _ in range(40)))
        await all_waiting.wait()
        assert (await session.decide_async(ToolCall.shell("ls"))).verdict is Verdict.ALLOW
        release.set()
        assert {outcome.verdict for outcome in await reviews} == {Verdict.ALLOW}

    asyncio.run(asyncio.wait_for(flow(), 20))


def test_cancelling_the_task_cancels_the_review_and_leaves_no_grant(session, logged):
    async def flow():
        started, stopped = asyncio.Event(), asyncio.Event()

        async def reviewer(*_):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        task = asyncio.create_task(session.decide_async(LEAVING, reviewer=reviewer))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await stopped.wait()
        while not logged():
            await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(flow(), 20))
    assert [(entry.verdict, entry.review) for entry in logged()] == [("deny", "cancelled")]
    assert not session.use_grant(LEAVING)
