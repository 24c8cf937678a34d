"""Calls to a user's agent, which may be asynchronous, take long, or fail."""

import asyncio
import contextvars
import functools
import inspect
import os
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from card_agents.users_code import users_line
from card_envs.engine.reading import require
from card_envs.engine.state import Array

ASYNC_CONCURRENCY = 32  # the calls of an async player that wait at once, by default
BLOCKING_SECONDS = 0.01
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
    given_up = _given_up.get([])
    task = asyncio.run_coroutine_threadsafe(_outcome(value, given_up), loop)
    try:
        awaits: list[Future[Any]] = [task, *given_up]
        wait(awaits, return_when=FIRST_COMPLETED)
    finally:
        task.cancel()
    result, error = task.result()
    if error is not None:
        raise error
    return result


def blocking_line() -> str:
    """The user's line that keeps the event loop from its other calls just now, if one does."""
    with _loop_lock:
        loop, thread = _event_loop(os.getpid())
    frame = sys._current_frames().get(thread.ident or 0)
    if not (frame and (line := users_line(traceback.extract_stack(frame)))):
        return ""
    is_free = threading.Event()
    loop.call_soon_threadsafe(is_free.set)
    return "" if is_free.wait(BLOCKING_SECONDS) else line


async def _outcome(
    awaitable: Awaitable[Any], given_up: list[Future[None]]
) -> tuple[Any, BaseException | None]:
    if any(sign.done() for sign in given_up) and inspect.iscoroutine(awaitable):
        awaitable.close()  # behind a blocked loop, such calls would pile up and delay later ones
        return None, asyncio.CancelledError()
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
