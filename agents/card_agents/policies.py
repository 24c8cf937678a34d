"""Users' own policies, and live Stable-Baselines3 models, as agents."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.agent_calls import Question, awaited
from card_agents.users_code import failed_with
from card_envs import CardEnvsError, IllegalMoveError
from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array
from card_envs.errors import number, quoted
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

Policy = Callable[..., Any]  # (observations, masks) -> actions


class PolicyAgent(Agent):
    """A user's function of a batch: it sees only observations, and its actions are checked."""

    is_custom = True
    _arguments: tuple[str, ...] = ("observations", "masks")

    def __init__(self, name: str, game: str, policy: Policy, encoding: str) -> None:
        super().__init__(name, game)
        self._policy, self._encoding_name = policy, encoding
        if _is_predict_method(policy):
            raise CardEnvsError(f"give the model itself as the agent, and not its method {name!r}")
        if not _accepts(policy, *self._arguments):
            raise CardEnvsError(f"agent {name!r} must take ({', '.join(self._arguments)})")
        stated = getattr(policy, "seconds_per_move", self.seconds_per_move)
        self.seconds_per_move = number(f"seconds_per_move of {name!r}", stated, 1e-9, 1e6)

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        self._encoding(rules)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        encoding = self._encoding(games.rules)
        observations, masks = games.observe(encoding, rows, games.to_move(rows))
        try:
            return games.legal_ids(encoding, rows, self._ask(observations, masks, games, rows))
        except CardEnvsError as error:
            raise type(error)(f"agent {self.name!r}: {error}") from None
        except (Exception, SystemExit) as error:
            raise CardEnvsError(f"agent {self.name!r} {failed_with(error)}") from error

    def questions(self, games: GameArray, rows: Array, seeds: Array) -> list[Question]:
        """`decide`, for a caller that does the asking: one question for all the rows."""
        encoding = self._encoding(games.rules)
        observations, masks = games.observe(encoding, rows, games.to_move(rows))

        def read_one(place: int, action: Any) -> int | str:
            try:
                return int(games.legal_ids(encoding, rows[place : place + 1], [action])[0])
            except CardEnvsError:
                return f"chose action {quoted(action)}, which is not legal"

        def read(actions: Any) -> list[int | str]:
            try:
                return [*games.legal_ids(encoding, rows, actions).tolist()]
            except IllegalMoveError:
                actions = np.asarray(actions).tolist()
            except CardEnvsError as error:  # a list may have None for just one game
                if not (isinstance(actions, list | tuple) and len(actions) == len(rows)):
                    return [f"gave a wrong answer: {error}"] * len(rows)
            return [read_one(*pair) for pair in enumerate(actions)]

        call = functools.partial(self._ask, observations, masks, games, rows)
        return [Question(rows, call, read, lambda deed: f"agent {self.name!r} {deed}")]

    def _ask(self, observations: Array, masks: Array, games: GameArray, rows: Array) -> Any:
        return awaited(self._policy(observations, masks))

    def _encoding(self, rules: Ruleset) -> Encoding:
        return rules.encoding(self._encoding_name)


class RecurrentAgent(PolicyAgent):
    """A policy with an `initial_state`. Each seat of each game has a state of its own."""

    remembers = True
    _arguments = "observations", "masks", "states"

    def __init__(self, name: str, game: str, policy: Any, encoding: str) -> None:
        super().__init__(name, game, policy, encoding)
        try:
            self._initial = np.array(policy.initial_state)
        except (ValueError, TypeError, RuntimeError) as error:
            raise CardEnvsError(
                f"the initial_state of {name!r} must be one array, so join its parts into one: "
                f"{error}"
            ) from error

    def _ask(self, observations: Array, masks: Array, games: GameArray, rows: Array) -> Any:
        seats = games.to_move(rows).tolist()
        places = [
            (self._notes(games, r), seat) for r, seat in zip(rows.tolist(), seats, strict=True)
        ]
        before = np.stack([notes.get(seat, self._initial) for notes, seat in places])
        answer = awaited(self._policy(observations, masks, before))
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise CardEnvsError("a policy with an initial_state must return (actions, states)")
        after = np.asarray(answer[1])
        if after.shape != before.shape:
            raise CardEnvsError(f"states must keep their shape {before.shape}, not {after.shape}")
        for (notes, seat), state in zip(places, after, strict=True):
            notes[seat] = state.copy()
        return answer[0]


def is_sb3_model(candidate: object) -> bool:
    """A model, or its `policy`."""
    return hasattr(candidate, "predict") and hasattr(candidate, "observation_space")


class ModelAgent(PolicyAgent):
    """A masked Stable-Baselines3 model, as it is at each move. It makes its likeliest move."""

    def __init__(self, name: str, game: str, model: Any) -> None:
        super().__init__(name, game, self._predict, "")
        self._model = model
        if not _accepts(model.predict, None, action_masks=None):
            raise CardEnvsError(f"agent {name!r} takes no masks: use sb3_contrib's MaskablePPO")
        if self._normaliser() is None:
            self._check_learned_from_raw_observations()

    def check(self, rules: Ruleset) -> None:
        network = getattr(getattr(self._model, "policy", self._model), "network", None)
        if reader := getattr(network, "reader", None):  # of a model that `train` made
            reader.check_game(f"agent {self.name!r}", rules.game)
        super().check(rules)
        actions, offered = self._model.action_space.n, self._encoding(rules).actions
        if actions != offered:
            raise CardEnvsError(f"agent {self.name!r} has {actions} actions; {rules} has {offered}")

    def _predict(self, observations: Array, masks: Array) -> Any:
        if (normaliser := self._normaliser()) is not None:
            observations = normaliser.normalize_obs(observations)
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _normaliser(self) -> Any:
        return getattr(self._model, "get_vec_normalize_env", lambda: None)()

    def _check_learned_from_raw_observations(self) -> None:
        """A model's .zip lacks the statistics of `VecNormalize`, but shows that it was there."""
        model, space = self._model, self._model.observation_space
        had_normaliser = getattr(model, "_last_original_obs", None) is not None
        last_seen = getattr(model, "_last_obs", None)
        if had_normaliser and last_seen is not None and last_seen[0] not in space:
            raise CardEnvsError(
                f"agent {self.name!r} learned from normalised observations, and has lost their "
                "statistics: load it with MaskablePPO.load(path, env=VecNormalize.load(...))"
            )
        if (had_normaliser and last_seen is None) or np.isinf(getattr(space, "high", 0)).any():
            warnings.warn(
                f"agent {self.name!r} may have learned from normalised observations, and will be "
                "shown raw ones. If so, give a function that normalises them and calls predict",
                stacklevel=2,
            )

    def _encoding(self, rules: Ruleset) -> Encoding:
        shapes = {(encoding.size,): encoding for encoding in rules.encodings.values()}
        shape = self._model.observation_space.shape
        if shape not in shapes:
            offered = " and ".join(f"{size} ({e.key})" for size, e in shapes.items())
            raise CardEnvsError(
                f"agent {self.name!r} takes observations of shape {shape}; {rules} has {offered}"
            )
        return shapes[shape]


def _is_predict_method(policy: Policy) -> bool:
    """Its second argument is a recurrent state, so it would never see the masks."""
    return is_sb3_model(getattr(policy, "__self__", None)) and policy.__name__ == "predict"


def _accepts(function: Policy, *arguments: object, **named: object) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments, **named)
    except TypeError:
        return False
    except ValueError:  # compiled code need not tell
        return True
    return True
