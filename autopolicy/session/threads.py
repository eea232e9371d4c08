"""Running a function in a thread of its own. A shared pool would let a few slow reviews hold up routine calls."""

from __future__ import annotations

import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from autopolicy.review import AsyncReviewer, Reviewer

_Result = TypeVar("_Result")


def in_thread(function: Callable[[], _Result]) -> Future[_Result]:
    """The thread is a daemon, so a reviewer that never returns cannot keep the process alive."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="autopolicy", daemon=True).start()
    return future


@contextmanager
def on_this_loop(reviewer: Reviewer | AsyncReviewer | None) -> Iterator[Reviewer | None]:
    """A reviewer that another thread can call. What it still awaits when the block ends is cancelled."""
    import asyncio

    loop = asyncio.get_running_loop()
    ended = loop.create_future()

    async def until_ended(answer: Awaitable[str]) -> str:
        task = asyncio.ensure_future(answer)
        ended.add_done_callback(lambda _: task.cancel())
        return await task

    def blocking(instructions: str, request: str) -> str:
        assert reviewer is not None
        answer = reviewer(instructions, request)
        if isinstance(answer, Awaitable):
            return asyncio.run_coroutine_threadsafe(until_ended(answer), loop).result()
        return answer

    try:
        yield None if reviewer is None else blocking
    finally:
        ended.set_result(None)
