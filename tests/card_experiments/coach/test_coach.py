import itertools
import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import card_agents
from card_agents.endgames import solve
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments.analysis import advise, chances, review
from card_experiments.coach import judge
from card_experiments.coach.playouts import Playouts
from card_experiments.coach.reasons import Facts
from card_experiments.coach.turns import turns_in
from card_experiments.common.typed_game import as_text
from card_experiments.replays import Replay
from tests.positions import supply_position, survive_position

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


def test_an_endgame_beyond_the_solvers_budget_is_played_out(monkeypatch):
    monkeypatch.setattr(judge, "_A_SOLVED_POSITION", 0.3)
    replay, begun, _ = thrown_endgame(2)
    found = review(replay, **QUICK)
    assert found.unsolved[0] == begun and "needs more budget" in " ".join(found.notes)
    assert not found.mistakes["proven"][found.mistakes["step"].isin(found.unsolved)].any()


def test_a_missed_kill_is_found_in_a_game_with_no_solver():
    start = supply_position(
        hands=[["9D", "2S", "3S", "4S"], ["10D", "2C"]], healths=[5, 5], row=["KH"]
    )
    moves = ["play 2S", "play 3S", "play 4S", "end", "play 10D", "play 2C"]
    found = review(Replay(start, moves), **QUICK)
    [mistake] = found.mistakes.to_dict("records")
    assert (mistake["move"], mistake["better"]) == (moves[mistake["step"]], "play 9D")
    assert mistake["loss"] == 1 and mistake["sure"] and not mistake["proven"]
    loser, winner = found.seats.to_dict("records")
    assert (loser["own"], loser["luck"], winner["others"]) == (-1, 0, 1)


def test_in_the_middle_of_a_turn_chances_come_from_whole_games():
    """A network's value gave `end` 3%. In plain play-outs it has 40%, and `keep 9H` has 9%."""
    view = {
        "game": "survive", "hands": ["9h 4s 4d Qc 2c", 5], "common": "10s Kh",
        "pools": ["3s", "8d"], "draw_pile": 19, "cards_played": 1,
    }  # fmt: skip
    advice = advise(view, budget=0.4)
    best, second = advice.moves.to_dict("records")[:2]
    assert best["move"] == "end" and second["high"] < best["low"] < 0.4 < best["high"]
    assert "0-0 games, which are draws, then make up" in advice.reason
    screened = advice.moves[~advice.moves["measured"]]
    assert len(screened) == 12 and set(screened["low"]) == {0} and set(screened["high"]) == {1}
    assert "Not measured" in advice._repr_html_()


def test_guessed_discards_widen_an_interval_however_many_the_play_outs():
    sources = np.arange(4000) % 4
    merits = np.array([0.0, 0.0, 1.0, 1.0])[sources, None]
    playouts = Playouts(0, sources, merits, np.zeros(4000, bool), np.empty((4000, 0)))
    assert playouts.mean().low < 0.1


@pytest.mark.parametrize("players", [3, 5])
def test_the_seats_start_with_one_win_between_them(players):
    """Each sees its own hand, so that holds on average over deals."""
    starts = (Replay(Table("survive", seed=seed, players=players, ranks=8)) for seed in range(6))
    totals = [review(start, budget=0.5).seats["start"].sum() for start in starts]
    assert 0.8 < np.mean(totals) < 1.2


def test_turns_that_reach_the_same_position_are_charged_the_same():
    start = supply_position(
        hands=[["10C", "6H", "8D", "9S", "2S"], ["10D", "2C", "3C"]],
        row=["9D", "7H", "5D", "3H", "KS"],
        supply=["4D", "6D", "7D", "5H", "6S"],
        decks=[[], ["9C", "8C", "7C"]],
        healths=[12, 20],
    )
    charged = []
    for order in itertools.permutations(["play 10C", "play 6H", "play 8D"]):
        found = review(Replay(start, [*order, "end"]), budget=0.1)
        [mistake] = found.mistakes.to_dict("records")
        assert mistake["line"] == [*order, "end"][mistake["step"] :]
        assert mistake["better"] in found.replay.table(mistake["step"]).legal_moves()
        charged.append((mistake["loss"], found.seats["own"][0]))
    assert len(set(charged)) == 1 and charged[0][0] > 0


def test_a_turn_is_cut_where_a_card_is_turned_up():
    start = Table("supply", seed=1)
    buy = ["play 2S", "play 3S", "play 4S", "buy 7C", "scrap row", "end"]
    tables, judging = list(Replay(start, buy).tables()), judge.Judge(Ruleset("supply"), None, 0, 1)
    turns = turns_in(judging, tables, tuple(buy), range(len(buy)))
    assert [turn.played for turn in turns] == [tuple(buy[:4]), ("scrap row",)]


def stalled(**options):
    start = Table("supply", seed=1, **options)
    table = start.copy()
    while table.to_move is not None:
        table.play("end" if "end" in table.legal_moves() else table.legal_moves()[0])
    return Replay(start, moves_of(table), ["lazy", "human"])


def test_a_seat_that_buys_nothing_loses_in_many_slips_and_the_person_comes_first():
    found = review(stalled(max_turns=60), budget=2)
    assert (found.seats["own_high"] < 0).all()
    assert "many small slips" in found.slips[1] and "you chose 'end' where" in found.slips[1]
    assert next(iter(found.report())).text == "Likeliest costly turns of yours:"


@pytest.fixture
def spent(monkeypatch):
    """The moves that the play-outs have made."""
    moves, play_ahead = [], judge.play_ahead

    def counting(*arguments, **keywords):
        moves.append((progress := play_ahead(*arguments, **keywords)).moves.sum())
        return progress

    monkeypatch.setattr(judge, "play_ahead", counting)
    return moves


def test_a_long_game_keeps_to_its_budget(spent):
    found = review(stalled(), budget=1)
    assert sum(spent) < 300_000 and "sample of the turns" in " ".join(found.notes)
    assert len(found.curves) == 2 * 801 and found.curves["measured"].sum() < 100


def test_play_outs_that_never_end_are_cut_and_promise_nothing(spent):
    harmless = {
        "game": "supply", "rules": {"max_turns": 10_000}, "row": "2h 3h 4h 5h 6h", "supply": [],
        "players": [{"hand": "2s 3s 4s"}, {"hand": "2c 3c 4c"}], "to_move": 0,
    }  # fmt: skip
    advice = advise(harmless, budget=0.2)
    assert sum(spent) < 60_000 and "too long" in " ".join(advice.notes)
    assert set(advice.moves["low"]) == {0} and set(advice.moves["high"]) == {1}


def test_a_game_for_points_is_judged_in_points():
    """With a Jack against a King on the board, a fold loses the stake, and a call loses more."""
    players = [{"hand": "QS"}, {"hand": "JS"}]
    position = Table("leduc").position()
    position["players"] = [own | new for own, new in zip(position["players"], players, strict=True)]
    start = Table.from_position(position | {"deck": ["KH", "KS", "QH", "JH"]})
    replay = Replay(start, ["raise", "call", "raise", "fold"])
    moves = advise(replay, 3, **QUICK).moves.set_index("move")
    assert moves["mean_return"]["fold"] == pytest.approx(-3) and moves["mean_return"]["call"] < -3
    assert moves["mean_return_low"]["call"] < moves["mean_return"]["call"]
    assert "return_lost" in review(replay, **QUICK).mistakes


def test_a_partners_slip_costs_the_whole_team():
    start = Table("spades", seed=1)
    seats = review(Replay(start, ["bid 13"]), agent="greedy", **QUICK).seats
    assert seats["own"][0] == seats["others"][2] == pytest.approx(-seats["others"][1])
    assert seats["own_high"][0] < 0


def test_the_reason_comes_from_the_play_outs():
    facts = Facts(Ruleset("survive"))
    luck = np.random.default_rng(0).random((2, 1000))

    def line(share):
        is_last = luck[0] < share
        columns = np.zeros((1000, 10))
        columns[:, 8] = is_last
        won = (luck[1] < 0.3 + 0.4 * is_last)[:, None] * 1.0
        return Playouts(0, np.zeros(1000, int), won, np.zeros(1000, bool), columns), is_last.mean()

    (better, often), (worse, seldom) = line(0.8), line(0.3)
    told = f"the last move in {often:.0%} of games, not {seldom:.0%}"
    assert facts.explain(better, worse, None) == f"you then have {told}"
    assert facts.explain(better, worse, "Ann") == f"Ann then has {told}"
    assert facts.explain(worse, worse, None) == ""
    few = [
        Playouts(0, *(c[:20] for c in (x.sources, x.by_seat, x.is_cut, x.facts)))
        for x in (better, worse)
    ]
    assert facts.explain(*few, None) == ""


def test_a_noisy_total_is_called_unclear_and_gives_no_verdict():
    start = Table("survive", seed=3)
    replay = Replay(start, moves_of(played(start, "greedy"))[:60])
    for seed in range(3):
        found = review(replay, budget=0.3, seed=seed)
        headings, first, _ = found.luck_rows()
        assert first[2].startswith("unclear (") and " to " in first[1] and headings[-1] == "Now"
        assert "small slips" not in " ".join(found.slips.values())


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


def test_unnamed_discards_prove_nothing():
    advice = advise({**VIEW, "draw_pile": 0}, **QUICK)
    assert not advice.moves["proven"].any() and "many guesses" in " ".join(advice.notes)


def test_no_guessed_card_is_drawn_face_up():
    advice = advise({**VIEW, "pools": ["3h", 2], "draw_pile": 9}, budget=0.01)
    shown = advice.viewpoint.view
    assert set(shown["discards"]) == set(shown["pools"][1]) == {None} and shown["common"] == ["9H"]


def test_a_typed_game_is_advised_and_reviewed_from_the_typists_seat(cli, tmp_path):
    replay, _, _ = thrown_endgame(2)
    (file := tmp_path / "game.txt").write_text(as_text(replay, seat=1))
    found = cli("review", file, "--budget", 0.1, "--json").json()
    [seat] = found["seats"]
    assert {row["seat"] for row in found["mistakes"]} <= {1} and seat["seat"] == 1
    assert seat["others"] is None and seat["end"] == (replay.table().returns()[1] + 1) / 2
    assert "only your own" in cli("review", file, "--budget", 0.1).out
    first = next(n for n, table in enumerate(replay.tables()) if table.to_move == 1)
    assert f"your nearest move is at --at {first}" in cli("advise", file, "--at", 0).err
    typed, true = (advise(game, first, **QUICK).moves for game in (file, replay))
    pd.testing.assert_frame_equal(typed, true)


def test_the_judge_suits_the_rules_and_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        found = chances([Table("supply", seed=0, health=3)], playouts=4)
    assert found.attrs["judge"] in ("ppo", "expert")


def test_the_commands_print_for_people_and_for_programs(cli, tmp_path):
    (view := tmp_path / "view.json").write_text(json.dumps(VIEW))
    shown = cli("advise", view, "--budget", 0.1).out
    assert all(words in shown for words in ("Common", "keep 7♥", "95% interval", "Judged by ppo"))
    best = cli("advise", view, "--budget", 0.1, "--json").json()["moves"][0]
    assert list(best) == ["move", "chance", "low", "high", "proven", "measured"]

    replay, _, (step, _) = thrown_endgame(2)
    replay.save(file := tmp_path / "game.json")
    assert "proven" in cli("review", file, "--budget", 0.1).out
    found = cli("review", file, "--budget", 0.1, "--json").json()["mistakes"]
    [blunder] = [mistake for mistake in found if mistake["step"] == step]
    assert list(blunder)[:8] == ["step", "seat", "move", "better", "loss", "low", "high", "proven"]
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
    assert "Mean return" in cli("advise", "game.json", "--at", 1, "--budget", 0.1).out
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
