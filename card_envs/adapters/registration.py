"""The ids under which PettingZoo and Gymnasium make the environments."""

import gymnasium
import pettingzoo

from card_envs.registry import GAMES


def register_environments() -> None:
    """Entry points are text, so nothing more is imported until an environment is made."""
    for game in GAMES:
        for kind, entry_point in (
            ("aec", "card_envs.adapters.pettingzoo.aec:CardAECEnv"),
            ("parallel", "card_envs.adapters.pettingzoo.parallel:CardParallelEnv"),
        ):
            pettingzoo.register(kind, f"card_envs/{game}-v0", entry_point, kwargs={"game": game})
        gymnasium.register(
            f"card_envs/{game.capitalize()}-v0",
            entry_point="card_agents.gymnasium_envs:CardEnv",
            vector_entry_point="card_agents.gymnasium_envs:CardVectorEnv",
            kwargs={"game": game},
        )
