"""The peers, in an environment of their own: see `make bench`.

python -m card_experiments.benchmarks.peers NAME SECONDS

It prints one peer's sizes. Then, for each line of input, it times a window of that many seconds
and prints the rate.
"""

import functools
import json
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from card_experiments.benchmarks.timing import Figures, Subject, Work, aec_game, fastest, timed

HOLDEM = "classic/texas_holdem-v4"


def open_spiel(name: str, seconds: float) -> Subject:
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
    return Subject({"rate": timed(play)}, sizes)


def pgx_leduc(seconds: float) -> Subject:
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

    def stepper(size: int) -> Work:
        key = jax.random.PRNGKey(0)
        state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

        def work() -> int:
            nonlocal state, key
            state, key = step(state, key)
            state.observation.block_until_ready()
            return size

        return work

    size = fastest(stepper, (1024, 4096, 16384, 65536, 262144), seconds)
    sizes = {"features": env.observation_shape[0], "actions": env.num_actions, "batch": size}
    return Subject({"rate": timed(stepper(size))}, sizes)


def jaxmarl_hanabi(seconds: float) -> Subject:
    """It makes an observation and a mask for each of the two seats."""
    import jax
    import jaxmarl

    env = jaxmarl.make("hanabi")

    def one_step(state: Any, key: Any) -> Any:
        key, choosing, dealing = jax.random.split(key, 3)
        masks = env.get_legal_moves(state)
        actions = {s: jax.random.categorical(choosing, jax.numpy.log(masks[s])) for s in masks}
        observations, state, *_ = env.step(dealing, state, actions)
        return state, key, observations

    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(one_step))

    def stepper(size: int) -> Work:
        keys = jax.random.split(jax.random.PRNGKey(0), size)
        _, states = reset(keys)

        def work() -> int:
            nonlocal states, keys
            states, keys, _ = jax.block_until_ready(step(states, keys))
            return size

        return work

    size = fastest(stepper, (64, 256, 1024, 4096), seconds)
    sizes: Figures = {"features": int(env.obs_size), "actions": int(env.num_moves), "batch": size}
    return Subject({"rate": timed(stepper(size))}, sizes)


def rlcard_game(name: str, seconds: float) -> Subject:
    import rlcard

    env = rlcard.make(name)

    def play() -> int:
        (state, _), moves = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            moves += 1
        return moves

    sizes = {"features": env.reset()[0]["obs"].size, "actions": env.num_actions}
    return Subject({"rate": timed(play)}, sizes)


def pettingzoo_holdem(seconds: float) -> Subject:
    import pettingzoo

    env = pettingzoo.make("aec", HOLDEM)
    spaces = env.observation_space(env.possible_agents[0])
    sizes = {"features": spaces["observation"].shape[0], "actions": spaces["action_mask"].shape[0]}
    return Subject({"rate": timed(functools.partial(aec_game, env))}, sizes)


def open_spiel_ismcts(name: str, moves_made: int, seconds: float) -> Subject:
    """Its C++ search with random rollouts, from positions after so many random moves."""
    import pyspiel

    game, simulations = pyspiel.load_game(name), 1000
    positions = [game.new_initial_state() for _ in range(16)]
    for state in positions:
        played = 0
        while played < moves_made or state.is_chance_node():
            played += not state.is_chance_node()
            state.apply_action(random.choice(state.legal_actions()))
    # It would answer an only move without searching.
    positions = [state for state in positions if len(state.legal_actions()) > 1]
    rollouts, most_visits = pyspiel.RandomRolloutEvaluator(1, 0), pyspiel.ISMCTSFinalPolicyType(1)
    bot = pyspiel.ISMCTSBot(0, rollouts, 2.0, simulations, -1, most_visits, False, False)

    def search() -> int:
        bot.step(random.choice(positions))
        return simulations

    return Subject({"rate": timed(search)}, {})


def open_spiel_cfr(seconds: float) -> Subject:
    import pyspiel

    solver = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    return Subject({"rate": timed(lambda: solver.evaluate_and_update_policy() or 1)}, {})


def lite_efg_cfr(seconds: float) -> Subject:
    import LiteEFG
    import pyspiel
    from LiteEFG.baselines import DCFR

    env = LiteEFG.OpenSpielEnv(pyspiel.load_game("leduc_poker"), traverse_type="Enumerate")
    graph = DCFR.graph()
    env.set_graph(graph)

    def iterate() -> int:
        graph.update_graph(env)
        return 1

    return Subject({"rate": timed(iterate)}, {})


def tutorial_ppo(seconds: float) -> Subject:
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
    return Subject({"rate": timed(lambda: model.learn(model.n_steps).n_steps)}, {})


PEERS: dict[str, Callable[[float], Subject]] = {
    "crazy_eights": functools.partial(open_spiel, "crazy_eights"),
    "hearts": functools.partial(open_spiel, "hearts"),
    "open_spiel_hanabi": functools.partial(open_spiel, "hanabi"),
    "jaxmarl_hanabi": jaxmarl_hanabi,
    "leduc": pgx_leduc,
    "open_spiel_leduc": functools.partial(open_spiel, "leduc_poker"),
    "rlcard_leduc": functools.partial(rlcard_game, "leduc-holdem"),
    "uno": functools.partial(rlcard_game, "uno"),
    "holdem": pettingzoo_holdem,
    "hearts_ismcts": functools.partial(open_spiel_ismcts, "hearts(pass_cards=False)", 26),
    "leduc_ismcts": functools.partial(open_spiel_ismcts, "leduc_poker", 0),
    "leduc_cfr": open_spiel_cfr,
    "leduc_lite_efg": lite_efg_cfr,
    "tutorial": tutorial_ppo,
}

if __name__ == "__main__":
    random.seed(0)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # some peers print greetings
    subject = PEERS[sys.argv[1]](float(sys.argv[2]))
    print(json.dumps(subject.sizes), file=answers, flush=True)
    for line in sys.stdin:
        print(subject.windows["rate"](float(line)), file=answers, flush=True)
