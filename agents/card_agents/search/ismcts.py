"""Information-set Monte Carlo tree search (single observer), for any game and number of players.

Each simulation redeals the unseen cards, walks down the tree among the moves that are legal in
that deal, adds a node, and plays on to the end. The k-th simulation of every root move meets the
same redeal, so that moves are compared on equal luck.
"""

from typing import Any, NamedTuple

import numpy as np

from card_agents.agent import Agent
from card_agents.scripted.bot import Bot, appeal, best_move, style_now
from card_envs.engine import hooks
from card_envs.engine.intrinsics import spare_record
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, GameState, States
from card_envs.engine.streams import advanced, scrambled
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, GameArray

DEFAULT_SIMULATIONS, MAX_SIMULATIONS = 50, 10_000_000
EXPLORATION = 1.5  # for returns from -1 to 1, to which a game's points are scaled
ROOT, NO_NODE = 0, -1
REDEAL_BYTES = 2**21  # of the redeals that a search keeps
SECONDS_A_SEARCH, SECONDS_A_SIMULATION = 2e-4, 5e-5
UNGUIDED: "Guides" = np.empty(0), np.empty(0)

NODE = np.dtype(
    [
        ("total", np.float64),  # the returns of `mover`, summed over the visits
        ("visits", np.int32),
        ("offers", np.int32),  # visits to the parent at which this move was legal
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("action", np.int16),
        ("mover", np.int8),
    ],
    align=True,
)
Guides = tuple[Array, Array]  # the styles that rank moves, and that play games out; or none


class Room(NamedTuple):
    """A search's scratch space."""

    tree: Array
    game: States  # one, for the simulation under way
    redeals: States  # the first few, since every root move meets them again
    children: Array  # each legal move's node
    ratings: Array  # and how much the heuristic likes it


@kernel
def add_node(tree: Array, index: int, parent: int, action: int, mover: int) -> None:
    node = tree[index]
    node.total = node.visits = node.offers = 0
    node.parent, node.action, node.mover = parent, action, mover
    node.first_child = node.next_sibling = NO_NODE
    if parent != NO_NODE:
        node.next_sibling, tree[parent].first_child = tree[parent].first_child, index


@kernel
def select(game: GameState, parent: int, room: Room, styles: Array, stream: int) -> int:
    """The index of the legal move to try, by PUCT. Its node, or NO_NODE, is left in `room`.

    A move's prior falls with its rank in the heuristic's eyes. Without a heuristic it is even.
    """
    tree, children, ratings = room.tree, room.children, room.ratings
    moves, action = hooks.count_legal(game), hooks.NO_ACTION
    seen = hooks.as_seen(game, spare_record(game)) if len(styles) else game
    for move in range(moves):
        action = hooks.next_legal(game, action)
        children[move] = NO_NODE
        if len(styles):
            ratings[move] = appeal(seen, action, style_now(game, styles))
    child, visits, total = tree[parent].first_child, 0, 0.0
    while child != NO_NODE:
        node = tree[child]
        if node.mover == game.to_move and hooks.is_legal(game, node.action):
            children[hooks.index_of_legal(game, node.action)] = child
            node.offers += 1
            visits, total = visits + node.visits, total + node.total
        child = node.next_sibling

    average = total / max(visits, 1)
    best, best_score, start = 0, -np.inf, scrambled(stream) % moves
    for offset in range(moves):
        move = start + offset - (moves if start + offset >= moves else 0)
        prior = 1 / moves
        if len(styles):
            rank = 1
            for other in range(moves):
                rank += ratings[other] > ratings[move]
            prior = 1 / (rank * (rank + 1))
        if children[move] == NO_NODE:
            score = average + EXPLORATION * prior * np.sqrt(visits + 1)
        else:
            node = tree[children[move]]
            mean = (node.total + average) / (node.visits + 1)
            score = mean + EXPLORATION * prior * np.sqrt(node.offers + 1) / (node.visits + 1)
        if score > best_score:
            best, best_score = move, score
    return best


@kernel
def roll_out(game: GameState, styles: Array, stream: int) -> int:
    """Play to the end, and return the number of moves that it took."""
    moves = 0
    while not hooks.is_over(game):
        stream, moves = advanced(stream), moves + 1
        if len(styles):
            action = best_move(game, styles, stream)
        else:
            action = hooks.nth_legal(game, hooks.random_index(game, stream))
        hooks.play(game, action)
    return moves


@kernel
def search(
    root: GameState, seed: int, room: Room, guides: Guides, unit: float, may_stop: bool
) -> int:
    """Grow the tree by a node for each simulation. Return the number of moves simulated."""
    tree, scratch, redeals, children, _ = room
    add_node(tree, ROOT, NO_NODE, hooks.NO_ACTION, root.to_move)
    size, simulated, game, kept = 1, 0, scratch[0], 0
    for simulation in range(1, len(tree)):
        scratch[0] = root
        node, stream, old_size = ROOT, scrambled(seed + simulation), size
        while size == old_size and not hooks.is_over(game):
            move = select(game, node, room, guides[0], stream)
            parent, node, action = node, children[move], hooks.nth_legal(game, move)
            if node == NO_NODE:
                node, size = size, size + 1
                add_node(tree, node, parent, action, game.to_move)
            if parent == ROOT:
                visits = tree[node].visits
                stream = scrambled(seed - visits)
                if visits < kept:
                    scratch[0] = redeals[visits]
                else:
                    hooks.redeal(game, root.to_move, stream)
                    if kept < len(redeals):
                        redeals[kept], kept = game, kept + 1
            hooks.play(game, action)
            stream, simulated = advanced(scrambled(stream)), simulated + 1
        simulated += roll_out(game, guides[1], stream)
        while node != NO_NODE:
            tree[node].visits += 1
            tree[node].total += hooks.reward(game, tree[node].mover) / unit
            node = tree[node].parent
        if may_stop and most_visited(tree)[1] > len(tree) - 1 - simulation:
            break
    return simulated


@kernel
def most_visited(tree: Array) -> tuple[int, int]:
    """The root's most visited move, and its lead in visits over the next."""
    best = tree[ROOT].first_child
    child, second = tree[best].next_sibling, 0
    while child != NO_NODE:
        second = max(second, min(tree[child].visits, tree[best].visits))
        more_visits = tree[child].visits - tree[best].visits
        if more_visits > 0 or (more_visits == 0 and tree[child].total >= tree[best].total):
            best = child
        child = tree[child].next_sibling
    return tree[best].action, tree[best].visits - second


@entry_point
def search_moves(
    states: States,
    rows: Array,
    seeds: Array,
    room: Room,
    guides: Guides,
    unit: float,
    hurry: bool,
    actions: Array,
) -> int:
    """With `hurry`, each search stops once its choice cannot change. Returns moves simulated."""
    simulated = 0
    for index in range(len(rows)):
        simulated += search(states[rows[index]], seeds[index], room, guides, unit, hurry)
        actions[index] = most_visited(room.tree)[0]
    return simulated


class SearchAgent(Agent):
    """The bot `ranker` ranks the moves, and `finisher` plays the games out.

    Unless it has both, it knows nothing of the game but its rules.
    """

    def __init__(
        self,
        name: str,
        game: str,
        simulations: int = DEFAULT_SIMULATIONS,
        ranker: Bot | None = None,
        finisher: Bot | None = None,
    ) -> None:
        super().__init__(name, game)
        self._bots, self._guides = (ranker, finisher), UNGUIDED
        if ranker and finisher:
            self._guides = ranker.styles, finisher.styles
        elif ranker:  # empty tables of the same type, so that nothing more is compiled
            self._guides = ranker.styles[:0], ranker.styles[:0]
        self._simulations = simulations
        self.seconds_per_move = SECONDS_A_SEARCH + simulations * SECONDS_A_SIMULATION

    def identity(self) -> dict[str, Any]:
        codes = [bot.identity().get("code") for bot in self._bots if bot]
        return super().identity() | ({"code": codes} if any(codes) else {})

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        for bot in filter(None, self._bots):
            bot.check(rules)

    def search(
        self, games: GameArray, rows: Array, seeds: Array, *, hurry: bool
    ) -> tuple[Array, Array, int]:
        """The actions, the last row's tree, and the number of moves simulated."""
        rules = games.rules
        tree, most = np.zeros(self._simulations + 1, NODE), rules.encoding("moves").actions
        kept = min(self._simulations, REDEAL_BYTES // games.states.itemsize)
        states = rules.blank_states(1 + kept)
        room = Room(tree, states[:1], states[1:], np.empty(most, np.int64), np.empty(most))
        actions = np.empty(len(rows), np.int64)
        guides, unit = self._guides, float(rules.largest_return)
        simulated = search_moves(games.states, rows, seeds, room, guides, unit, hurry, actions)
        return actions, tree, simulated

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        return self.search(games, rows, seeds, hurry=True)[0]

    def _tree(self, game: GameArray) -> Array:
        return self.search(game, ONLY_ROW, self._fixed_seed(), hurry=False)[1]

    def _weigh(self, game: GameArray) -> Array:
        """Each move's share of the simulations."""
        tree = self._tree(game)
        tried = tree[(tree["parent"] == ROOT) & (tree["visits"] > 0)]
        visits = dict(zip(tried["action"].tolist(), tried["visits"].tolist(), strict=True))
        legal = game.legal_moves(0).values()
        return np.array([visits.get(action, 0) for action in legal], float)

    def _estimate(self, game: GameArray) -> float:
        root = self._tree(game)[ROOT]
        return float(root["total"] / root["visits"] * game.rules.largest_return)
