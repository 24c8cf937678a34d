"""Every public route into an installed card-envs, run from outside the checkout."""

import importlib.metadata
import importlib.util
import sys
from pathlib import Path

import gymnasium
import pettingzoo

import card_agents
import card_envs

assert Path(card_envs.__file__).is_relative_to(sys.prefix), "this is not an installed copy"
assert importlib.util.find_spec("torch") is None, "the plain install pulled in torch"

for game in ("survive", "supply"):
    table, agent = card_envs.Table(game, seed=0), card_agents.load("ppo", game)
    while table.to_move is not None:
        table.play(agent.choose(table))
    assert sum(table.returns()) == 0 and table.render("rgb_array").ndim == 3

    turns = pettingzoo.make("aec", f"card_envs/{game}-v0", on_illegal="raise")
    turns.reset(seed=0)
    turns.step(turns.last()[0]["action_mask"].argmax())

    envs = gymnasium.make_vec(f"card_envs/{game.capitalize()}-v0", 4, on_illegal="raise")
    _, infos = envs.reset(seed=0)
    envs.step(infos["action_mask"].argmax(axis=1))

print(f"card-envs {importlib.metadata.version('card-envs')} works on {sys.version.split()[0]}")
