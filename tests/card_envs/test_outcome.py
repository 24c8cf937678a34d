"""Who won, what is a fair share, and what a forfeit costs, for each kind of game."""

import numpy as np
import pytest

from card_envs import CardEnvsError, Table
from card_envs.engine.outcome import DRAW, LOSS, NO_WINNER, WIN, Outcome
from card_envs.ruleset import Ruleset
from card_envs.toolkit import Option
from tests.card_envs import kinds

TEAMS = Outcome.declared("points", 100, ((0, 2), (1, 3)), 4)
FOUR = Outcome.declared("points", 10, (), 4)
SHARED = Outcome.declared("shared", 25, (), 2)


def test_a_team_wins_together():
    returns = np.array([[-5, 5, -5, 5], [0, 0, 0, 0]])
    assert TEAMS.half_points(returns).tolist() == [[LOSS, WIN, LOSS, WIN], [DRAW] * 4]
    assert TEAMS.edge_of(TEAMS.shares(returns)).tolist() == [[-1, 1, -1, 1], [0] * 4]
    assert TEAMS.winners(returns).tolist() == [1, NO_WINNER]


def test_without_teams_a_shared_first_place_is_a_draw():
    assert FOUR.half_points(np.array([-5, 5, -5, 5])).tolist() == [LOSS, DRAW, LOSS, DRAW]


def test_a_shared_payoff_has_no_winner():
    returns = np.array([[25, 25], [0, 0]])
    assert SHARED.winners(returns).tolist() == [NO_WINNER] * 2
    assert SHARED.shares(returns).tolist() == [[1, 1], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("outcome", "offenders", "returns"),
    [
        (FOUR, [1], [10 / 3, -10, 10 / 3, 10 / 3]),
        (FOUR, [0, 1, 2], [-10, -10, -10, 10]),
        (TEAMS, [2], [-100, 100, -100, 100]),
        (TEAMS, [0, 1], [0] * 4),
        (SHARED, [0], [-25, -25]),
        (Outcome.declared("win", 1, (), 3), [0], [-1, 0.5, 0.5]),
        (Ruleset("survive", {"players": 3}).outcome, [0], [-0.5, 0.25, 0.25]),
    ],
)
def test_a_forfeit_pays_no_more_than_any_legal_loss(outcome, offenders, returns):
    assert outcome.forfeit_returns(offenders) == pytest.approx(returns)


@pytest.mark.parametrize(
    ("changes", "payoff"),
    [({}, "win"), ({"largest_return": 2}, "points"), ({"payoff": " Points"}, "points")],
)
def test_the_payoff_follows_from_the_largest_return_unless_it_is_given(changes, payoff):
    assert Ruleset(kinds.goofspiel(**changes)).outcome.payoff == payoff


@pytest.mark.parametrize("players", [3, 4, 6])
def test_the_winning_team_gets_1_and_the_other_teams_share_minus_1(players):
    table = Table(kinds.signs(), seed=0, players=players)
    while table.to_move is not None:
        table.play(table.legal_moves()[0])
    numbers = [kinds.DECK_ORDER.index(seat["shown"]) for seat in table.position()["players"]]
    best = int(np.argmax(numbers)) % 3
    assert table.returns() == [1 if seat % 3 == best else -0.5 for seat in range(players)]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"teams": [(0, 1), (2, 3)]}, "each of the seats 0 to 5 once"),
        ({"teams": [(0, 1, 2, 2), (3, 4, 5)]}, "each of the seats 0 to 5 once"),
        ({"teams": [0, 1]}, "a team must be a list"),
        ({"teams": [(0, 1, 2), (3, 4, 5)]}, "with 3 players there is only one team"),
        ({"payoff": "shared"}, "leave out teams"),
        ({"payoff": "point"}, "did you mean 'points'"),
        ({"teams": None, "options": [Option("players", 2, "", 1, 2)]}, 'needs payoff="shared"'),
        ({"events": lambda game: ""}, r"events must take \(before, move, after, names\)"),
    ],
)
def test_a_wrong_kind_of_game_is_refused(changes, named):
    with pytest.raises(CardEnvsError, match=named):
        kinds.signs(**changes)
