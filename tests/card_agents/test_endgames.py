import random

import pytest

import card_agents
from card_agents.endgames import EndgameSolver, solve
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_envs.seam import games_of
from card_experiments.evaluation.habits import count_blunders
from tests.card_experiments.evaluation.watching import decisions_of
from tests.positions import survive_position

SPECIAL_RULES = ("one_card_per_turn", "pair_to_change", "one_per_suit", "cover_same_suit")


def small_endgame(seed):
    """A position with four cards or fewer in hand, under a mix of the special rules."""
    rng = random.Random(seed)
    special = {name: rng.random() < 0.25 for name in SPECIAL_RULES}
    table = Table(
        "survive", seed=seed, ranks=6, hand_size=3, common_places=rng.randint(1, 4), **special
    )
    builder = card_agents.load("builder", "survive", seed=seed)
    while (position := table.position())["draw_pile"] or sum(map(len, position["hands"])) > 4:
        table.play(builder.choose(table))
    return table


def brute_force(table, results):
    """Seat 0's return under best play, by trying everything."""
    if table.to_move is None:
        return table.returns()[0]
    key = games_of(table).states.tobytes()
    if key not in results:
        returns = [brute_force(after(table, move), results) for move in table.legal_moves()]
        results[key] = max(returns) if table.to_move == 0 else min(returns)
    return results[key]


def after(table, move):
    table = table.copy()
    table.play(move)
    return table


def test_the_solver_agrees_with_brute_force():
    seen = set()
    for table in map(small_endgame, range(20)):
        sign, results = 1 - 2 * table.to_move, {}
        expected = {m: sign * brute_force(after(table, m), results) for m in table.legal_moves()}
        assert solve(table) == expected
        seen.update(expected.values())
    assert seen == {-1, 0, 1}


def test_the_solver_tells_a_win_from_a_draw_and_a_loss():
    table = survive_position(hands=[["5H"], []], pools=[[], ["3S"]], common=["9H", "4S"])
    results = solve(table)
    assert (results["keep 5H"], results["common 5H over 4S"], results["discard 5H"]) == (1, 0, -1)


def test_a_solver_that_runs_out_of_budget_says_so():
    table = survive_position(hands=[["5H", "9H", "2C"], ["4D", "8D", "3C"]])
    assert (
        EndgameSolver.for_rules(games_of(table).rules, budget=3).result(games_of(table).states, 0)
        is None
    )


@pytest.mark.parametrize(
    "table", [Table("survive", seed=0), Table("supply"), survive_position(hands=[["2S"], [], []])]
)
def test_only_two_player_endgames_are_solved(table):
    with pytest.raises(CardEnvsError, match="cannot be solved"):
        solve(table)


@pytest.mark.filterwarnings("ignore:agent .* was trained for")
def test_the_champion_never_blunders_and_random_play_does():
    rules = Ruleset("survive", {"ranks": 5, "hand_size": 3})
    (decisions, blunders), (_, aimless) = (
        count_blunders(
            EndgameSolver.for_rules(rules, 10**8), decisions_of(rules, name, "builder", 10)
        )
        for name in ("champion:simulations=4", "random")
    )
    assert decisions > 20
    assert blunders == 0 < aimless
    assert EndgameSolver.for_rules(Ruleset("supply"), 1) is None
