"""What a move is worth: force it, force another in its place, and play on from both.

Winners buy expensive cards because they are rich, so counting who bought what proves nothing.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from card_agents import Agent
from card_agents.search.lookahead import PLAYOUTS_AT_ONCE, force, require_affordable
from card_envs.engine.columns import Choice, sizes
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.engine.streams import branch_seeds, checked_seed, row_seeds
from card_envs.errors import one_of, whole_number
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.seam import GameArray, play_out
from card_experiments.arena.deals import lineups
from card_experiments.arena.entries import Entry
from card_experiments.arena.schedule import Execution
from card_experiments.arena.transcripts import Transcript, play_transcripts
from card_experiments.recordings import columns

MAX_GAMES, MAX_PLAYOUTS = 200_000, 100
_HERE = Execution(workers=1)


def card_values(
    game: str,
    choice: str | None = None,
    *,
    agent: Any = "expert",
    games: int = 2000,
    playouts: int = 2,
    seed: int | None = 0,
    **options: Any,
) -> pd.DataFrame:
    """Measure what buying or keeping each card is worth, or the moves of another `choice`.

    At positions from the agent's own games, it forces a `move`, forces another `instead`, and plays
    on from both. Each row is one such trial, with the position's counters and the `gain` in the
    mover's chance of winning. Each game gives one trial of each move that it offered, so that long
    games weigh no more than short ones.
    """
    check_keywords(card_values, game, options)
    rules = Ruleset(game, options)
    choices = rules.game.columns.CHOICES
    require(choices, f"{rules.game.title} names no choices to value: use compare_moves")
    name = next(iter(choices)) if choice is None else one_of("choice", choice, choices)
    games, playouts, seed = _checked_effort(games, playouts, seed)
    entry, chosen = Entry.of_agent(agent, rules), choices[name]
    [player] = entry.members
    trials = [
        _force(transcript, *_offers_to_try(transcript, chosen), player, playouts, chosen.ends_turn)
        for transcript in play_transcripts(
            rules, seed, range(games), [entry] * rules.players, _HERE
        )
    ]
    return pd.concat(trials, ignore_index=True)


def compare_moves(
    game: str,
    agent: Any,
    other: Any,
    *,
    games: int = 200,
    playouts: int = 2,
    seed: int | None = 0,
    **options: Any,
) -> pd.DataFrame:
    """Each decision of `agent` in games against `other`, beside what `other` would do `instead`.

    The rows are those of `card_values`, and say whether the two `differ`. As `other` plays on
    after both moves, a game's gains add up, on average, to the agent's lead over it. In a game for
    points or with a shared payoff, `return_gain` gives the gain in the game's own points.
    """
    check_keywords(compare_moves, game, options)
    rules = Ruleset(game, options)
    games, playouts, seed = _checked_effort(games, playouts, seed)
    entries = Entry.of_agent(agent, rules), Entry.of_agent(other, rules)
    [rival] = entries[1].members
    cuts = np.linspace(0, games, len(rules.outcome.sides) + 1).astype(int).tolist()
    trials = []
    for side, lineup in enumerate(lineups(rules, *entries)):
        numbers = range(cuts[side], cuts[side + 1])
        for transcript in play_transcripts(rules, seed, numbers, lineup, _HERE):
            has_choice = sizes(transcript.field("legal")).sum(axis=1) > 1
            rows = np.flatnonzero(
                has_choice & (rules.outcome.side_of[transcript.field("to_move")] == side)
            )
            if rival.remembers:
                transcript.note_histories()
            advice = rival.decide(transcript.before, rows, _luck(transcript, rows, "advice"))
            trials.append(
                _force(transcript, rows, transcript.actions[rows], advice, rival, playouts)
            )
    found = pd.concat(trials, ignore_index=True)
    return found.assign(differ=found["move"] != found["instead"])


def _offers_to_try(transcript: Transcript, choice: Choice) -> tuple[Array, Array, Array]:
    """The positions, the moves to force there, and the moves to force instead."""
    rules = transcript.rules
    rows, actions = columns.legal_actions(rules, transcript.field("legal"))
    is_wanted = columns.move_names(transcript.before.take(rows), actions)["verb"] == choice.verb
    rows, actions = rows[is_wanted], actions[is_wanted]
    instead = choice.instead(transcript.before.take(rows).states, actions, transcript.actions[rows])
    offers = pd.DataFrame({"row": rows, "action": actions, "instead": instead})
    offers = offers.assign(game=transcript.games[rows], lot=_luck(transcript, rows, "lot"))
    drawn = offers[instead != NO_ACTION].sort_values("lot").drop_duplicates(["game", "action"])
    drawn = drawn.sort_index()
    return drawn["row"].to_numpy(), drawn["action"].to_numpy(), drawn["instead"].to_numpy()


def _force(
    transcript: Transcript,
    rows: Array,
    actions: Array,
    instead: Array,
    agent: Agent,
    playouts: int,
    end_turn: bool = False,
) -> pd.DataFrame:
    if agent.remembers:
        transcript.note_histories()
    if agent.remembers and agent.is_custom:
        message = "starts afresh at each position: it has the history, but nothing that it kept"
        warnings.warn(f"agent {agent.name!r} {message}", stacklevel=1)
    positions = transcript.before.take(rows, logged=agent.remembers)
    differ = np.flatnonzero(actions != instead)
    tried, seeds = (
        positions.take(differ, logged=agent.remembers),
        _luck(transcript, rows[differ], "trial"),
    )
    forced, other = (
        _results_after(agent, tried, moves[differ], seeds, playouts, end_turn)
        for moves in (actions, instead)
    )
    gains = np.zeros((2, len(rows)))
    gains[:, differ] = (forced - other).mean(axis=-1)
    in_points = {"return_gain": gains[1]} if transcript.rules.outcome.counts_points else {}
    place, counters = columns.position_columns(transcript, rows)
    alternative = columns.move_names(positions, instead)
    return pd.DataFrame(
        {
            **place,
            **columns.move_names(positions, actions),
            "instead": alternative["move"],
            "instead_verb": alternative["verb"],
            **counters,
            "gain": gains[0],
            **in_points,
        }
    )


def _results_after(
    agent: Agent, positions: GameArray, actions: Array, seeds: Array, playouts: int, end_turn: bool
) -> Array:
    """Each mover's share of the win, and its return, after its action; by position and play-out.

    Equal seeds give equal redeals and random numbers.
    """
    require_affordable(total := len(positions) * playouts)
    luck, results = branch_seeds(seeds, "play-outs", playouts).ravel(), np.empty((2, total))
    ends = [np.full(len(actions), positions.rules.game.pass_action)] * end_turn
    lines = np.column_stack([actions, *ends])
    for start in range(0, total, PLAYOUTS_AT_ONCE):
        part = np.arange(start, min(start + PLAYOUTS_AT_ONCE, total))
        games = positions.take(part // playouts, logged=agent.remembers)
        rows, seats = games.rows, games.to_move(games.rows)
        games.redeal(rows, seats, luck[part])
        force(games, seats, lines[part // playouts])
        returns = play_out(games, [agent] * games.rules.players, luck[part])
        results[:, part] = games.rules.outcome.shares(returns)[rows, seats], returns[rows, seats]
    return results.reshape(2, len(positions), playouts)


def _luck(transcript: Transcript, rows: Array, purpose: str) -> Array:
    """A seed for each of these positions, whatever batch its game is in."""
    games = transcript.games[rows]
    by_game = branch_seeds(transcript.seeds, purpose, 1)[games, 0]
    return branch_seeds(by_game ^ row_seeds(0, rows - transcript.firsts[games]), purpose, 1).ravel()


def _checked_effort(games: int, playouts: int, seed: int | None) -> tuple[int, int, int]:
    return (
        whole_number("games", games, 1, MAX_GAMES),
        whole_number("playouts", playouts, 1, MAX_PLAYOUTS),
        checked_seed(seed),
    )
