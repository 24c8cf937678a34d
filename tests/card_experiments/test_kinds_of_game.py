"""Par, ratings and every other figure keep their meaning in each kind of game."""

import numpy as np
import pytest

from card_envs import CardEnvsError, Table
from card_experiments import analysis, compare, evaluate, exploit, report_card, tournament, train
from tests.card_envs import kinds

HERE = {"workers": 1}
KINDS = [
    ("blackjack", {}),
    ("leduc", {}),
    ("hearts", {}),
    ("spades", {}),
    *(("hanabi", {"players": players}) for players in (2, 5)),
    *(("signs", {"players": players}) for players in (3, 5, 6)),
    *(("survive", {"players": players}) for players in (3, 6)),
]


@pytest.fixture(autouse=True)
def signs():
    kinds.signs()


@pytest.mark.parametrize(("game", "options"), KINDS)
def test_an_agent_against_itself_scores_par(game, options):
    result = evaluate(game, "random", "random", games=600, **HERE, **options)
    assert result.score == pytest.approx(result.par) and result.low < result.par < result.high
    assert result.mean_return == pytest.approx(result.par_return)
    assert result.mean_return_low < result.par_return < result.mean_return_high


@pytest.mark.parametrize("game", ["hearts", "signs"])
def test_random_rates_0(game):
    card = report_card(game, "random", games=300, **HERE)
    assert card.rating == pytest.approx(0, abs=3) and card.low <= 0 <= card.high


@pytest.mark.slow
def test_a_rating_says_if_it_rests_on_random_alone(cli):
    for game, does in (("leduc", True), ("supply", False)):
        printed = cli("eval", game, "greedy", "--games", 20).out
        assert ("only the games against random" in printed) == does


def test_a_team_that_wins_is_not_drawing(cli):
    result = evaluate("spades", "greedy", "random", games=200, **HERE)
    assert (result.deals, result.par) == (100, 0.5) and result.wins > 170 and result.draws < 3
    printed = cli("eval", "spades", "greedy", "random", "--games", 200).out
    assert "0+2" in printed and f"Mean return {result.mean_return:+.3f} (95% interval" in printed


def test_a_partner_holds_the_rest_of_the_team():
    whole, half = (
        evaluate("spades", "greedy", "greedy", partner=partner, games=200, **HERE)
        for partner in ("greedy", "random")
    )
    assert (whole.deals, whole.mean_return) == (50, 0) and half.mean_return_high < 0
    with pytest.raises(CardEnvsError, match="no teams"):
        evaluate("leduc", "random", "random", partner="random")
    with pytest.raises(CardEnvsError, match="name an opponent"):
        evaluate("leduc", "random")


def test_par_allows_for_a_partner_in_teams_of_unequal_size():
    result = evaluate("signs", "random", "random", partner="random", players=4, games=2000, **HERE)
    assert result.score == pytest.approx(result.par) and result.par_return > 0.05
    assert result.mean_return == pytest.approx(result.par_return)


def test_the_coach_counts_points():
    table = Table("leduc", seed=0)
    position = table.position() | {"deck": ["KH", "JH", "QS", "QH"]}
    position["players"][0]["hand"], position["players"][1]["hand"] = "JS", "KS"
    table = Table.from_position(position)
    for move in ("call", "call", "call", "raise"):
        table.play(move)
    found = analysis.move_chances(table, agent="greedy", playouts=200).set_index("move")["chance"]
    assert found.idxmax() == "fold" and found["fold"] == pytest.approx((1 - 1 / 13) / 2)


def test_a_shared_payoff_is_judged_by_its_mean_return():
    alone = evaluate("hanabi", "greedy", games=200, **HERE)
    assert alone.deals == 200 and alone.mean_return_low > 15 and alone.par_return < 0.1
    assert evaluate("hanabi", "greedy", partner="random", games=200, **HERE).mean_return < 1
    table = tournament("blackjack", ["greedy", "random"], games=2000, **HERE).ratings
    means = [evaluate("blackjack", name, games=2000, **HERE).mean_return for name in table.index]
    assert table["mean_return"].tolist() == pytest.approx(means) and means[0] > means[1]
    with pytest.raises(CardEnvsError, match="nobody plays against"):
        exploit("blackjack", "greedy")


def test_in_a_game_for_points_the_verdict_goes_by_the_points():
    """`last` always raises, so it wins more hands than `greedy` does, and fewer chips."""
    result = compare("leduc", "greedy", "last", against="greedy", games=4000, **HERE)
    assert result.high < 0 < result.return_low and result.verdict == "better"


def test_points_within_1_are_still_points():
    table = analysis.balance(kinds.signs(payoff="points"), agents=["random"], games=30, **HERE)
    assert "first_seat_points" in set(table.measures["measure"])


def test_balance_and_recordings_count_a_teams_win():
    measures = analysis.balance("spades", agents=["greedy"], games=100, **HERE).measures
    assert measures.set_index("measure")["mean"]["draws"] < 0.1
    games = analysis.record("spades", "greedy", games=50, **HERE).games
    assert (
        games["winner"] == np.select([games.reward_0 > 0, games.reward_1 > 0], [0, 1], -1)
    ).all()
    assert (games["share_0"] == games["share_2"]).all() and games["share_0"].max() == 1


def test_balance_and_recordings_serve_one_player(cli):
    printed = cli("balance", "blackjack", "--agent", "greedy", "--games", 100).out
    assert "Mean return" in printed and "seat" not in printed
    assert (analysis.record("blackjack", "greedy", games=20, **HERE).games["winner"] == -1).all()


def test_one_player_trains_on_its_returns(tmp_path):
    settings = {"games": 256, "width": 16, "move_width": 8}
    train("blackjack", steps=40_000, settings=settings, out=tmp_path)
    assert evaluate("blackjack", tmp_path, games=4000, **HERE).mean_return_low > -0.2
    assert float((tmp_path / "curve.csv").read_text().split()[-1].split(",")[-1]) < 0
