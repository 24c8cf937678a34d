"""Calls to a user's agent, which may be asynchronous, take long, or fail."""

import asyncio
import contextvars
import functools
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from card_envs.engine.reading import require
from card_envs.engine.state import Array

ASYNC_CONCURRENCY = 32  # the calls of an async player that wait at once, by default
FAILURES = Exception, SystemExit, asyncio.CancelledError  # all but Ctrl-C and the like

_given_up: contextvars.ContextVar[list[Future[None]]] = contextvars.ContextVar("given_up")
_loop_lock = threading.Lock()


class Question(NamedTuple):
    """One call, which decides a move in each of `rows`."""

    rows: Array
    call: Callable[[], Any]
    read: Callable[[Any], list[int | str]]  # for each row its action, or what was wrong with it
    report: Callable[[str], str]  # from "chose 'x', which is not legal" to a whole message


class Answer(NamedTuple):
    value: Any
    error: BaseException | None
    seconds: float


def answer_to(call: Callable[[], Any]) -> Answer:
    began = time.perf_counter()
    try:
        return Answer(call(), None, time.perf_counter() - began)
    except FAILURES as error:
        return Answer(None, error, time.perf_counter() - began)


class Pending:
    """A call on a thread of its own. A pool's threads would hold up the exit, if a call hung."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self.answer: Future[Answer] = Future()
        self._given_up: Future[None] = Future()
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(self._run, call), daemon=True).start()

    def _run(self, call: Callable[[], Any]) -> None:
        _given_up.set([self._given_up])
        try:
            self.answer.set_result(answer_to(call))
        except BaseException as error:
            self.answer.set_exception(error)

    def give_up(self) -> None:
        """Cancel what it awaits. Plain code cannot be stopped, and runs on unheard."""
        if not self._given_up.done():
            self._given_up.set_result(None)


def awaited(value: Any) -> Any:
    """The value itself, or the result of awaiting it."""
    if isinstance(value, str) or not inspect.isawaitable(value):
        return value
    with _loop_lock:
        loop, thread = _event_loop(os.getpid())
    require(
        threading.current_thread() is not thread,
        "an async player cannot wait for another as an agent: await that player's own choose",
    )
    task = asyncio.run_coroutine_threadsafe(_outcome(value), loop)
    try:
        awaits: list[Future[Any]] = [task, *_given_up.get([])]
        wait(awaits, return_when=FIRST_COMPLETED)
    finally:
        task.cancel()
    result, error = task.result()
    if error is not None:
        raise error
    return result


async def _outcome(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await awaitable, None
    except BaseException as error:  # a SystemExit would end the loop
        return None, error


@functools.cache
def _event_loop(process: int) -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    """One for good, since clients and semaphores bind to the first loop that they meet.

    It has its own thread, because a notebook's thread already runs a loop.
    """
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="card-envs players", daemon=True)
    thread.start()
    return loop, thread
