"""Keeping many games waiting for their players at once. Only those calls leave the thread."""

import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from card_agents.agent_calls import Answer, Pending, Question
from card_experiments.arena.entries import AgentFailedError
from card_experiments.arena.referee import Steps

Task = TypeVar("Task")


@dataclass
class _Progress(Generic[Task]):
    task: Task
    unfinished: int
    has_failed: bool = False


@dataclass
class _Part(Generic[Task]):
    progress: _Progress[Task]
    steps: Steps
    asked: int = 0
    answers: dict[int, Answer] = field(default_factory=dict)


class _Call(NamedTuple, Generic[Task]):
    part: _Part[Task]
    place: int
    pending: Pending
    began: float


def overlapped(
    tasks: Iterable[tuple[Task, list[Steps]]], concurrency: int, time_limit: float | None
) -> Generator[tuple[Task, AgentFailedError | None]]:
    """Each task, as soon as all its parts have ended or one has failed.

    A part begins only when those under way leave room, so that a kill wastes the least.
    """
    parts, running = _parts(tasks), dict[Future[Answer], _Call[Task]]()
    ready: deque[_Part[Task]] = deque()
    queue: deque[tuple[_Part[Task], int, Question]] = deque()
    try:
        while True:
            has_room = len(running) < concurrency
            if has_room and queue:
                asker, place, question = queue.popleft()
                if not asker.progress.has_failed:
                    pending = Pending(question.call)
                    running[pending.answer] = _Call(asker, place, pending, time.perf_counter())
            elif part := ready.popleft() if ready else next(parts, None) if has_room else None:
                yield from _advance(part, queue)
            elif running:
                for call, answer in _answered(running, time_limit):
                    call.part.answers[call.place] = answer
                    if len(call.part.answers) == call.part.asked:
                        ready.append(call.part)
            else:
                return
    finally:
        for call in running.values():
            call.pending.give_up()


def _parts(tasks: Iterable[tuple[Task, list[Steps]]]) -> Iterator[_Part[Task]]:
    for task, parts in tasks:
        progress = _Progress(task, len(parts))
        yield from (_Part(progress, steps) for steps in parts)


def _advance(
    part: _Part[Task], queue: deque[tuple[_Part[Task], int, Question]]
) -> Iterator[tuple[Task, AgentFailedError | None]]:
    """Play on until the part has more questions, or has ended."""
    if (progress := part.progress).has_failed:
        return
    answers = [part.answers.pop(place) for place in range(part.asked)]
    try:
        questions = part.steps.send(answers) if answers else next(part.steps)
    except StopIteration:
        progress.unfinished -= 1
        if not progress.unfinished:
            yield progress.task, None
    except AgentFailedError as error:
        progress.has_failed = True
        yield progress.task, error
    else:
        part.asked = len(questions)
        queue.extend((part, place, question) for place, question in enumerate(questions))


def _answered(
    running: dict[Future[Answer], _Call[Task]], time_limit: float | None
) -> Iterator[tuple[_Call[Task], Answer]]:
    """Wait for the next calls that end or run out of time, and take them out of `running`."""
    oldest = next(iter(running.values())).began
    left = None if time_limit is None else max(oldest + time_limit - time.perf_counter(), 0)
    wait(running, left, FIRST_COMPLETED)
    for answer, call in list(running.items()):
        if answer.done():
            yield running.pop(answer), answer.result()
        elif time_limit is not None and time.perf_counter() - call.began >= time_limit:
            call.pending.give_up()
            yield running.pop(answer), Answer(None, None, time_limit)
