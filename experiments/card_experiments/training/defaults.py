"""Filling in the defaults that suit a run, and refusing settings that would have no effect."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from card_agents.games import knowledge_of
from card_agents.loading import load_for
from card_agents.networks.inputs import sizes_of
from card_agents.networks.network import Network, Weights
from card_envs.engine import loops
from card_envs.engine.layout import Encoding
from card_envs.engine.reading import require
from card_envs.engine.state import GAME_OVER, States
from card_envs.engine.streams import derived_seed, row_seeds
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.training.settings import (
    FOR_INIT,
    FOR_SELF_PLAY,
    FOR_UNKNOWN_GAMES,
    MAX_STEPS,
    Settings,
)

# The memory for a rollout's features: what the default `games` stays within, and the limit.
USUAL_BYTES, MAX_BYTES = 2**29, 2**33
TRIAL_GAMES, TRIAL_MOVES = 64, 300
# Self-play in short games aims at this many steps in a rollout, and minibatches in a run.
ROLLOUT_STEPS, LEAST_MINIBATCHES = 16_384, 1000


@dataclass(frozen=True)
class Situation:
    """All of a recipe that its defaults depend on."""

    rules: Ruleset
    starts: States | None
    opponent_kind: str | None  # "self" or "league"; None for an agent
    is_drawn: bool
    init: Network | None
    is_imitated: bool
    asked: Encoding | None  # the one that a user's network reads; None for the built-in network


def apply_defaults(given: dict[str, Any], situation: Situation) -> tuple[Settings, Encoding]:
    """The user's settings over the defaults, and the encoding that the network reads."""
    rules, init, defaults = situation.rules, situation.init, dict[str, Any]()
    if situation.opponent_kind == "self":
        defaults = vars(FOR_SELF_PLAY) | ({"steps": MAX_STEPS} if given.get("minutes") else {})
        if not knowledge_of(rules.game.name).experts:
            defaults |= _rollout_shape(situation, (defaults | given)["steps"])
            defaults |= {} if rules.outcome.is_shared else FOR_UNKNOWN_GAMES
    if init or situation.is_imitated:
        defaults |= FOR_INIT
    encoding = _encoding(given.get("encoding_version"), situation)
    defaults["encoding_version"] = encoding.version
    if isinstance(init, Weights):
        defaults |= init.widths
        for name, least in init.widths.items():
            require(given.get(name, least) >= least, f"{name} must be at least the init's, {least}")
    settings = Settings().updated(defaults | given)
    _check_all_take_effect(settings, situation)
    return _fitted_to_memory(settings, "games" in given, encoding, situation), encoding


def _rollout_shape(situation: Situation, steps: int) -> dict[str, int]:
    """A rollout about one game long. The staler its games, the more widely self-play cycles."""
    decisions = _random_play(situation).decisions
    rollout = int(np.clip(2 ** round(np.log2(max(decisions, 1))), 4, FOR_SELF_PLAY.rollout))
    games = min(ROLLOUT_STEPS // rollout, steps // LEAST_MINIBATCHES)
    return {"rollout": rollout, "games": max(games, FOR_SELF_PLAY.games)}


def _encoding(version: int | None, situation: Situation) -> Encoding:
    rules, init, asked = situation.rules, situation.init, situation.asked
    # The built-in network can grow to a later version. A user's cannot.
    fixed = init.encoding if init and asked else asked
    if fixed and (init or fixed.key != "moves"):
        is_alike = asked is None or asked.name == fixed.name
        require(is_alike, f"the init reads {fixed.key!r}, and the network {asked and asked.key!r}")
        is_kept = version in (None, fixed.version)
        require(is_kept, f"this network reads {fixed.key!r}, so encoding_version cannot change")
        encoding = rules.encoding(fixed.key)
    else:
        least = init.encoding.version if init else 1
        newest = max(e.version for e in rules.encodings.values() if e.by_index)
        version = version or (newest if situation.is_drawn else least)
        require(version >= least, f"encoding_version must be at least the init's, {least}")
        encoding = rules.encoding(f"moves:version={version}")
    if situation.is_drawn and encoding.key == "moves":
        remedy = "set encoding_version=2"
        if init and asked:
            remedy = 'train the init anew, with the class attribute encoding = "moves:version=2"'
        warnings.warn(
            'version 1 of the "moves" encoding does not show the options that are drawn, so the '
            f"network cannot tell which rules it plays by: {remedy}",
            stacklevel=1,
        )
    return encoding


def _check_all_take_effect(settings: Settings, situation: Situation) -> None:
    """Default values always pass, because a run's settings.json lists every setting."""
    kind = situation.opponent_kind
    has_league = kind == "league" or (kind == "self" and settings.league > 0)

    def changed(*names: str) -> list[str]:
        usual = Settings(), FOR_SELF_PLAY
        return [n for n in names if all(getattr(settings, n) != getattr(u, n) for u in usual)]

    for names, needed, is_met in (
        (("width", "move_width"), "the built-in network", situation.asked is None),
        (("sparring",), "an agent as the opponent", kind is None),
        (("imitation_steps", "imitation_rate"), "a recording to imitate", situation.is_imitated),
    ):
        for name in changed(*names):
            require(is_met, f"the setting {name} needs {needed}")
    # These only get a warning, because older recipes may set them to no effect, and must still run.
    for names, needed, is_met in (
        (("sparring",), "a rival", not situation.rules.outcome.is_shared),
        (("league",), "the opponent self", kind == "self"),
        (("snapshots", "snapshot_every"), "a league", has_league),
        (("weight_decay",), "muon above 0", settings.muon > 0 or not settings.weight_decay),
    ):
        for name in () if is_met else changed(*names):
            warnings.warn(f"the setting {name} does nothing without {needed}", stacklevel=1)
    if settings.dense_reward:
        require(
            _random_play(situation).has_lead,
            f"dense_reward pays for changes in the lead, and {situation.rules} has none: give "
            "register_game a function lead(game, seat)",
        )


def _fitted_to_memory(
    settings: Settings, is_chosen: bool, encoding: Encoding, situation: Situation
) -> Settings:
    """Fewer games at once, in a game with very many legal moves."""
    summary, row = sizes_of(encoding) if encoding.by_index else (encoding.size, 2)

    def bytes_a_game(moves: float) -> float:
        return 4 * settings.rollout * (summary + moves * row)

    if settings.games * bytes_a_game(encoding.actions) <= USUAL_BYTES:
        return settings
    each = bytes_a_game(_random_play(situation).legal_moves)
    games = settings.games if is_chosen else int(np.clip(USUAL_BYTES // each, 2, settings.games))
    require(
        games * each <= MAX_BYTES,
        f"a rollout of {situation.rules} would take {games * each / 2**30:,.0f} GiB, and the limit "
        f"is {MAX_BYTES / 2**30:.0f}: set fewer games, or a shorter rollout",
    )
    return settings.updated({"games": games})


class RandomPlay(NamedTuple):
    """What a few random games show. Forced moves do not count."""

    decisions: float  # in a game
    legal_moves: float  # at a decision
    has_lead: bool


def _random_play(situation: Situation) -> RandomPlay:
    rules, counts, has_lead = situation.rules, [np.ones(0)], False
    games = GameArray.dealt(rules, np.arange(TRIAL_GAMES), starts=situation.starts)
    agent, rows = load_for("random", rules), games.rows
    for move in range(TRIAL_MOVES):
        if not len(rows := rows[games.to_move(rows) != GAME_OVER]):
            break
        counts.append(games.count_moves(rows))
        loops.write_leads(games.states, rows, games.to_move(rows), leads := np.empty(len(rows)))
        has_lead |= bool(leads.any())
        games.play(rows, agent.decide(games, rows, row_seeds(derived_seed(move), rows)))
    moves = np.concatenate(counts)
    moves = moves[moves > 1]
    return RandomPlay(len(moves) / TRIAL_GAMES, moves.sum() / max(len(moves), 1), has_lead)
