import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import card_agents
from card_agents.endgames import solve
from card_agents.games import knowledge_of
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_envs.seam import games_of
from card_experiments.analysis import advise, chances, review
from card_experiments.analysis.judging import judge
from card_experiments.replays import Replay
from tests.positions import supply_position, survive_position
from tests.scenes import VARIANTS, random_game

VIEW = {"game": "survive", "hands": ["7h 10s 2c", 5], "common": "9h", "pools": ["3h", ""]}
QUICK = {"budget": 0.1}


def played(start, agent, until=lambda table: False):
    table, player = start.copy(), card_agents.load(agent, start.game)
    while table.to_move is not None and not until(table):
        table.play(player.choose(table))
    return table


def moves_of(table):
    return [move for _, move in table.history()]


def thrown_endgame(seed):
    """A game whose endgame is played perfectly, but for the first chance to do worse."""
    start = Table("survive", seed=seed, hand_size=3, ranks=6)
    table = played(start, "expert", lambda table: not table.position()["draw_pile"])
    begun, planted = len(table.history()), None
    while table.to_move is not None:
        results = solve(table)
        best, worst = max(results, key=results.get), min(results, key=results.get)
        if planted is None and results[worst] < results[best]:
            planted, best = (len(table.history()), (results[best] - results[worst]) / 2), worst
        table.play(best)
    return Replay(start, moves_of(table), ["Ann", "<b>Bo"]), begun, planted


@pytest.mark.parametrize("seed", [2, 3])
def test_an_endgames_one_blunder_is_proven_and_no_best_move_is_blamed(seed):
    replay, begun, (step, loss) = thrown_endgame(seed)
    found = review(replay, **QUICK)
    [blunder] = found.mistakes.query(f"step >= {begun}").to_dict("records")
    assert (blunder["step"], blunder["loss"], blunder["proven"]) == (step, loss, True)
    results = solve(replay.table(step))
    assert results[blunder["better"]] == max(results.values())
    assert found.judge.endswith("and the solver") and found.mistakes["loss"].is_monotonic_decreasing
    assert "&lt;b&gt;Bo" in found._repr_html_()


def test_an_endgame_beyond_the_budget_is_left_unjudged(monkeypatch):
    monkeypatch.setattr(judge, "_POSITIONS_A_SECOND", 1)
    replay, begun, _ = thrown_endgame(2)
    found = review(replay, **QUICK)
    assert found.unsolved[0] == begun and "unjudged" in " ".join(found.summary())
    assert not set(found.mistakes["step"]) & set(found.unsolved)


def test_a_missed_kill_is_found_in_a_game_with_no_solver():
    start = supply_position(
        hands=[["9D", "2S", "3S", "4S"], ["10D", "2C"]], healths=[5, 5], row=["KH"]
    )
    moves = ["play 2S", "play 3S", "play 4S", "end", "play 10D", "play 2C"]
    found = review(Replay(start, moves), **QUICK)
    [mistake] = found.mistakes.to_dict("records")
    assert (mistake["step"], mistake["better"], mistake["proven"]) == (2, "play 9D", False)
    assert mistake["loss"] == 1 and found.judge == "ppo"
    loser, winner = found.seats.to_dict("records")
    assert (loser["own"], loser["luck"], winner["others"]) == (-1, 0, 1)


def test_a_game_that_the_cards_decide_is_put_down_to_luck():
    # Whoever draws the 9H keeps it and wins.
    start = survive_position(
        common=["KH"], hands=[["5H"], []], draw_pile=["2S", "9H"], common_places=1,
        one_card_per_turn=True, cover_same_suit=True,
    )  # fmt: skip
    found = review(Replay(start, ["keep 5H", "discard 2S", "keep 9H"]), agent="first", budget=0.2)
    winner = found.seats.iloc[0]
    assert found.mistakes.empty and winner["own"] == winner["others"] == 0
    assert 0.3 < winner["luck_low"] < 0.5 < winner["luck_high"] < 0.7


def test_advice_rests_on_the_movers_view_alone(game):
    start = Table(game, seed=3)
    table = played(start, "greedy", lambda table: len(table.history()) == 21)
    one, other = (advise(t, **QUICK) for t in (table, table.redeal(table.to_move, seed=1)))
    pd.testing.assert_frame_equal(one.moves, other.moves)
    assert one.line == other.line and set(one.moves["move"]) == set(table.legal_moves())
    assert one.moves["chance"].is_monotonic_decreasing and "<svg" in one._repr_html_()


def test_hidden_cards_are_weighed_by_how_the_opponent_has_played():
    """The true hands of many games are likelier under weighed deals than under even ones."""
    found = {3: 0, 0: 0}
    judging = judge.Judge(Ruleset("survive"), None, 0, 1)
    for seed in range(20):
        table = played(Table("survive", seed=seed), "ppo", lambda t: len(t.history()) == 30)
        true_hand = games_of(table).states["hands"][0, 1]
        for weighed in found:
            deals, _ = judging.deals(judge.Spot.at(table, 0), 200, "test", weighed)
            found[weighed] += np.bitwise_count(deals.states["hands"][:, 1] & true_hand).sum()
    assert found[3] > 1.05 * found[0]


def test_the_line_goes_to_the_end_of_the_turn():
    table = survive_position(hands=[["9H", "8H", "7H"], ["2S"]], pools=[[], ["QD"]], common=["KD"])
    advice = advise(table, **QUICK)
    assert advice.moves["proven"].all() and advice.judge == "the solver"
    for move in advice.line:
        assert solve(table)[move] == 1
        table.play(move)
    assert table.to_move != 0
    opening = advise(Table("supply", seed=1), **QUICK).line
    assert sorted(opening[:3]) == ["play 2S", "play 3S", "play 4S"] and opening[-1] == "end"


def test_one_card_before_the_endgame_the_solver_finishes_the_play_outs():
    start = Table("survive", seed=4, hand_size=2, ranks=5, one_card_per_turn=True)
    table = played(start, "greedy", lambda table: len(table.position()["draw_pile"]) == 1)
    found = advise(table, agent="last", budget=1).moves.set_index("move")["chance"]
    for move, chance in found.items():
        (after := table.copy()).play(move)
        assert chance == (1 - max(solve(after).values())) / 2


def test_unnamed_discards_prove_nothing():
    advice = advise({**VIEW, "draw_pile": 0}, **QUICK)
    assert not advice.moves["proven"].any() and "guessed" in " ".join(advice.summary())


def test_the_judge_suits_the_rules_and_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        found = chances([Table("supply", seed=0, health=3)], playouts=4)
    assert found.attrs["judge"] in ("ppo", "expert")


def test_the_commands_print_for_people_and_for_programs(cli, tmp_path):
    (view := tmp_path / "view.json").write_text(json.dumps(VIEW))
    shown = cli("advise", view, "--budget", 0.1).out
    assert all(words in shown for words in ("Common", "keep 7♥", "95% interval", "Judged by ppo"))
    best = cli("advise", view, "--budget", 0.1, "--json").json()["moves"][0]
    assert list(best) == ["move", "chance", "low", "high", "proven"]

    replay, _, (step, _) = thrown_endgame(2)
    replay.save(file := tmp_path / "game.json")
    assert "proven" in cli("review", file, "--budget", 0.1).out
    found = cli("review", file, "--budget", 0.1, "--json").json()["mistakes"]
    [blunder] = [mistake for mistake in found if mistake["step"] == step]
    assert list(blunder) == ["step", "seat", "move", "better", "loss", "low", "high", "proven"]
    assert (
        cli("advise", file, "--at", step, "--json").json()["moves"][0]["move"] == blunder["better"]
    )
    assert "choose an earlier one with --at" in cli("advise", file).err


def test_a_users_game_is_played_replayed_advised_and_reviewed(cli, leduc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("builtins.input", lambda _: "call")
    run = cli("play", leduc, "--seed", 2, "--save", "game.json")
    assert "Against ismcts" in run.out and "--game" in run.out
    assert re.search(r"Returns: [-+]\d+ for You, [-+]\d+ for ismcts", " ".join(run.out.split()))
    Replay(Table(leduc, seed=1), ["raise", "raise", "call", "raise", "fold"]).save("game.json")
    assert max(Replay.load("game.json").table().returns()) == 5
    assert "pays points" in cli("advise", "game.json", "--at", 1, "--budget", 0.1).out
    assert (
        cli("review", "game.json", "--budget", 0.1, "--json").json()["judge"].startswith("ismcts")
    )
    assert cli("replay", "game.json", "--budget", 0.1, "--html", "game.html").code == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: advise(VIEW, 3), "--at is for a replay"),
        (lambda: advise(VIEW, budget=0), "budget, in seconds, must be"),
        (lambda: advise({**VIEW, "to_move": 1}), "hides cards that decide which moves"),
        (lambda: advise(7), "expected a Table, a view"),
        (lambda: advise("missing.json"), "cannot read"),
        (lambda: review(Table("survive")), "expected a Replay"),
        (lambda: review(Replay(Table("survive")), top=0), "top must be"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(CardEnvsError, match=message):
        call()


@pytest.mark.parametrize(("game", "options"), VARIANTS[:3])
def test_no_seat_recalls_a_turn_with_more_cards_than_the_rules_allow(game, options):
    """The judge also weighs deals for seats that wait, which no agent does."""
    recall, generator = knowledge_of(game).recall, np.random.default_rng(0)
    for table in random_game(game, **options)[0][:-1][:60]:
        for seat in range(table.players):
            worlds = games_of(table.redeal(seat, seed=0))
            for turn, _ in recall(worlds, table.history(), seat, generator):
                hand = turn.states["hands"][0, turn.states["to_move"][0]]
                assert np.bitwise_count(hand) <= table.rules["hand_size"] + 1
