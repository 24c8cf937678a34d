"""Slow and fallible players, for tests to name as "tests.card_experiments.fallible:..."."""

import asyncio
import os
import random
import signal
import time

from card_agents import Player

MODULE = __name__
SMALL = {"ranks": 4, "hand_size": 2}
started = []  # the seed of each game that a Clumsy has begun


class Clumsy(Player):
    """One answer in ten is illegal, and one an exception. Its waits are in no fixed order."""

    name = "clumsy"

    def start(self, seat, seed):
        self.random = random.Random(seed)
        started.append(seed)
        if len(started) > float(os.environ.get("KILL_AFTER", "inf")):
            os.kill(os.getpid(), signal.SIGKILL)

    def choose(self, table):
        time.sleep(random.random() / 2000)
        return self.answer(table)

    def answer(self, table):
        luck = self.random.random()
        if luck < 0.1:
            raise ConnectionError("<b>no line</b>")
        return "resign" if luck < 0.2 else self.random.choice(table.legal_moves())


class AsyncClumsy(Clumsy):
    async def choose(self, table):
        await asyncio.sleep(random.random() / 2000)
        return self.answer(table)
