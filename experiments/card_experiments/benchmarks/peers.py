"""The peers' figures. It runs in an environment of their own: see `make bench`.

python -m card_experiments.benchmarks.peers NAME SECONDS
"""

import functools
import json
import random
import sys
from collections.abc import Callable
from typing import Any

from card_experiments.benchmarks.timing import Figures, aec_game, rate, rates

HOLDEM = "classic/texas_holdem-v4"


def open_spiel(name: str, seconds: float) -> Figures:
    """It is given its list of legal actions, which costs it less than a mask would."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game(name)
    recall = not game.get_type().provides_observation_tensor
    observer = make_observation(game, pyspiel.IIGObservationType(perfect_recall=recall))

    def play() -> int:
        state, moves = game.new_initial_state(), 0
        while (player := state.current_player()) != pyspiel.PlayerId.TERMINAL.value:
            if player >= 0:
                observer.set_from(state, player)
                moves += 1
            state.apply_action(random.choice(state.legal_actions()))
        return moves

    sizes = {"features": observer.tensor.size, "actions": game.num_distinct_actions()}
    return {"rate": rate(play, seconds), **sizes}


def pgx_leduc(seconds: float) -> Figures:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")

    def one_step(state: Any, key: Any) -> Any:
        key, choosing, dealing = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        keys = jax.random.split(dealing, len(actions))
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, keys), key

    step = jax.jit(one_step)

    def stepper(size: int) -> Callable[[], int]:
        key = jax.random.PRNGKey(0)
        state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

        def work() -> int:
            nonlocal state, key
            state, key = step(state, key)
            state.observation.block_until_ready()
            return size

        return work

    sizes = (1024, 4096, 16384)
    best, size = max(zip(rates([stepper(size) for size in sizes], seconds), sizes, strict=True))
    shape = {"features": env.observation_shape[0], "actions": env.num_actions}
    return {"rate": best, "batch": size, **shape}


def rlcard_uno(seconds: float) -> Figures:
    import rlcard

    env = rlcard.make("uno")

    def play() -> int:
        (state, _), moves = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            moves += 1
        return moves

    sizes = {"features": env.reset()[0]["obs"].size, "actions": env.num_actions}
    return {"rate": rate(play, seconds), **sizes}


def pettingzoo_holdem(seconds: float) -> Figures:
    import pettingzoo

    env = pettingzoo.make("aec", HOLDEM)
    spaces = env.observation_space(env.possible_agents[0])
    sizes = {"features": spaces["observation"].shape[0], "actions": spaces["action_mask"].shape[0]}
    return {"rate": rate(functools.partial(aec_game, env), seconds), **sizes}


def open_spiel_ismcts(seconds: float) -> Figures:
    import pyspiel

    game, simulations, moves_left = pyspiel.load_game("hearts(pass_cards=False)"), 1000, 26
    positions = [game.new_initial_state() for _ in range(16)]
    for state in positions:
        played = 0
        while played < 52 - moves_left:
            played += not state.is_chance_node()
            state.apply_action(random.choice(state.legal_actions()))
    # It would answer an only move without searching.
    positions = [state for state in positions if len(state.legal_actions()) > 1]
    rollouts, most_visits = pyspiel.RandomRolloutEvaluator(1, 0), pyspiel.ISMCTSFinalPolicyType(1)
    bot = pyspiel.ISMCTSBot(0, rollouts, 2.0, simulations, -1, most_visits, False, False)

    def search() -> int:
        bot.step(random.choice(positions))
        return simulations

    found = rate(search, seconds)
    return {"rate": found, "moves": found * moves_left}


def tutorial_ppo(seconds: float) -> Figures:
    """MaskablePPO at its defaults, on one env whose seats all feed the one learner."""
    import gymnasium
    import pettingzoo
    from sb3_contrib import MaskablePPO

    class EverySeat(gymnasium.Env[Any, Any]):
        def __init__(self) -> None:
            self.aec = pettingzoo.make("aec", HOLDEM)
            seat = self.aec.possible_agents[0]
            self.observation_space = self.aec.observation_space(seat)["observation"]
            self.action_space = self.aec.action_space(seat)

        def view(self, key: str) -> Any:
            return self.aec.observe(self.aec.agent_selection)[key]

        def action_masks(self) -> Any:
            return self.view("action_mask")

        def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
            self.aec.reset(seed)
            return self.view("observation"), {}

        def step(self, action: Any) -> Any:
            mover = self.aec.agent_selection
            self.aec.step(action)
            ended = self.aec.terminations[mover], self.aec.truncations[mover]
            return self.view("observation"), self.aec.rewards[mover], *ended, {}

    model = MaskablePPO("MlpPolicy", EverySeat(), device="cpu")
    return {"rate": rate(lambda: model.learn(model.n_steps).n_steps, seconds)}


PEERS: dict[str, Callable[[float], Figures]] = {
    "crazy_eights": functools.partial(open_spiel, "crazy_eights"),
    "hearts": functools.partial(open_spiel, "hearts"),
    "leduc": pgx_leduc,
    "uno": rlcard_uno,
    "holdem": pettingzoo_holdem,
    "hearts_ismcts": open_spiel_ismcts,
    "tutorial": tutorial_ppo,
}

if __name__ == "__main__":
    random.seed(0)
    print(json.dumps(PEERS[sys.argv[1]](float(sys.argv[2]))))
