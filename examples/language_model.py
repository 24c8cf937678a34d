"""A player over any function from a prompt to a reply, such as a call to a language model.

python examples/language_model.py survive 200
card-envs eval survive examples.language_model:Demo random --games 200 --on-illegal random
"""

import asyncio
import inspect
import random
import re
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

import card_agents
from card_envs import IllegalMoveError, Table
from card_experiments import evaluate

THREADS = ThreadPoolExecutor(256)  # for an `ask` that blocks, which would hold up all other games


class LanguagePlayer(card_agents.Player):
    """`ask` may be async or not. After a reply with no legal move it is asked again."""

    seconds_per_move = 0.2

    def __init__(self, ask: Callable[[str], str | Awaitable[str]], name: str, tries: int = 2):
        self.ask, self.name, self.tries = ask, name, tries

    async def choose(self, table: Table) -> str:
        first, *others = table.legal_moves()
        if not others:
            return first
        moves = "".join(f"\nSeat {seat}: {move}" for seat, move in table.history())
        prompt = (
            f"{card_agents.rules_text(table)}\n\nThe moves so far:{moves or ' none'}\n\n"
            f'{table.render("text")}\n\nThink briefly, then end with "Move: " and a legal move.'
        )
        for _ in range(self.tries - 1):
            reply = await self.reply_to(prompt)
            try:
                return card_agents.read_move(reply, table)
            except IllegalMoveError as error:
                prompt += f"\n\nYou replied: {reply}\n\n{error}"
        # If this raises, the match counts an illegal move, and `on_illegal` rules.
        return card_agents.read_move(await self.reply_to(prompt), table)

    async def reply_to(self, prompt: str) -> str:
        if inspect.iscoroutinefunction(self.ask):
            return await self.ask(prompt)
        reply = await asyncio.get_running_loop().run_in_executor(THREADS, self.ask, prompt)
        return await reply if inspect.isawaitable(reply) else reply


class Demo(LanguagePlayer):
    """Over a stand-in for a model, which waits, likes to keep or buy, and is wrong 1 time in 20."""

    def __init__(self, wait: float = 0.2, tries: int = 2):
        async def stand_in(prompt: str) -> str:
            await asyncio.sleep(wait)
            dice = random.Random(prompt)
            if dice.random() < 1 / 20:
                return "That is a hard one. I resign."
            legal = re.findall(r"^  ([^(\n]+)", prompt.split("Legal moves:")[1], re.MULTILINE)
            liked = [move for move in legal if move.startswith(("keep", "buy"))]
            return f"Let me see.\n**Move:** {dice.choice(liked or legal)}"

        super().__init__(stand_in, "stand-in", tries)


def main(game: str = "survive", games: int = 200, wait: float = 0.2) -> None:
    result = evaluate(
        game, Demo(wait), "random", games=games, concurrency=64, on_illegal="random",
        time_limit=60, progress=True,
    )  # fmt: skip
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against random")
    print(f"{result.illegal_moves} illegal moves were replaced by random ones")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
