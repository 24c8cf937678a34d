import json

import numpy as np
import pytest

import card_agents
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments.arena import schedule
from card_experiments.arena.deals import Deals
from card_experiments.evaluation import evaluate
from card_experiments.replays import Replay
from tests.card_experiments import policies


@pytest.mark.parametrize(
    ("game", "options"), [("survive", {}), ("survive", {"players": 3}), ("supply", {"health": 8})]
)
def test_every_figure_is_that_of_the_same_games_played_one_by_one(game, options):
    players, deals = options.get("players", 2), 8
    first, last = (card_agents.load(name, game) for name in ("first", "last"))
    returns, truncated = np.zeros((players, deals)), 0
    for seat, deal in np.ndindex(players, deals):
        table = Table(
            game, seed=int(Deals.numbered(Ruleset(game), 5, range(deals)).seeds[deal]), **options
        )
        while table.to_move is not None:
            table.play((first if table.to_move == seat else last).choose(table))
        returns[seat, deal] = table.returns()[seat]
        truncated += table.truncated

    result = evaluate(game, "first", "last", games=players * deals, seed=5, **options)
    assert [seat.wins for seat in result.seats] == (returns == 1).sum(axis=1).tolist()
    assert [seat.losses for seat in result.seats] == (returns < 0).sum(axis=1).tolist()
    assert result.games == result.wins + result.draws + result.losses == players * deals
    assert result.score == (result.wins + result.draws / 2) / result.games
    assert result.truncated == truncated
    assert result.mean_return == pytest.approx(returns.mean())


@pytest.mark.parametrize("agent", ["random", "greedy"])
def test_an_agent_against_itself_scores_a_half_inside_a_real_interval(game, agent):
    result = evaluate(game, agent, agent, games=200)
    assert result.low < result.score == result.par == 0.5 < result.high


@pytest.mark.parametrize("players", [3, 6])
def test_at_a_larger_table_it_scores_par_and_returns_nothing(players):
    result = evaluate("survive", "greedy", "greedy", games=120, players=players)
    assert result.score == result.par < 0.5
    assert result.mean_return == 0


def test_greedy_beats_random_beyond_doubt(game):
    assert evaluate(game, "greedy", "random", games=400).low > 0.8


def test_truncated_games_are_draws_and_are_counted_apart():
    result = evaluate("supply", "greedy", "random", games=20, max_turns=2)
    assert (result.draws, result.truncated, result.seats[1].truncated) == (20, 20, 10)


def test_the_result_is_the_same_for_any_chunks_and_workers(monkeypatch):
    def result(workers):
        return evaluate("survive", "random", "builder", games=300, players=3, workers=workers)

    expected = result(1)
    monkeypatch.setattr(schedule, "LARGEST_CHUNK", 7)
    assert result(1) == result(2) == expected


def test_the_seed_chooses_the_deals(game):
    first, second = (evaluate(game, "random", "first", games=600, seed=seed) for seed in (1, 2))
    assert first.seats != second.seats


def test_a_policy_with_its_own_generator_repeats_whatever_the_machines_speed(monkeypatch):
    def result():
        generator = np.random.default_rng(0)

        def policy(observations, masks):
            return (generator.random(masks.shape) * masks).argmax(axis=1)

        return evaluate("survive", policy, "random", games=300)

    expected = result()
    monkeypatch.setattr(schedule, "SECONDS_A_CHUNK", 0)
    assert result() == expected


def test_only_the_default_number_of_games_is_rounded():
    assert evaluate("survive", "first", "last", players=3, ranks=2, hand_size=1).games == 10_002
    with pytest.raises(CardEnvsError, match=r"multiple of 3.* 99 or 102"):
        evaluate("survive", "first", "last", games=100, players=3)


def test_the_json_has_the_promised_keys_whatever_an_agent_prints(cli, game):
    agent = f"{policies.MODULE}:chatty"
    result = cli("eval", game, agent, "random", "--games", 10, "--seed", 3, "--json").json()
    assert {"score", "low", "high", "games", "wins", "draws", "losses", "version"} < set(result)
    assert (result["game"], result["seed"], result["agent"]["name"]) == (game, 3, agent)
    assert result["rules"] == dict(Table(game).rules)
    assert len(result["agent"]["source_sha256"]) == 64
    assert result == json.loads(
        json.dumps(evaluate(game, agent, "random", games=10, seed=3).to_json())
    )


def test_the_table_shows_each_seat_and_par(cli):
    shown = cli("eval", "survive", "greedy", "random", "--games", 30, "--rule", "players=3").out
    result = evaluate("survive", "greedy", "random", games=30, players=3)
    rows = [line.split()[:3] for line in shown.splitlines()]
    assert ["2", f"{result.seats[2].score:.3f}", str(result.seats[2].wins)] in rows
    assert f"{result.low:.3f} to {result.high:.3f}" in shown
    assert f"Par is {result.par:.3f}" in shown


def test_the_replays_are_the_games_that_were_counted(game, tmp_path):
    result = evaluate(game, "random", "greedy", games=6, replays=tmp_path)
    replays = [Replay.load(path) for path in tmp_path.iterdir()]
    returns = [replay.table().returns()[replay.agents.index("random")] for replay in replays]
    assert [returns.count(value) for value in (1, 0, -1)] == [
        result.wins,
        result.draws,
        result.losses,
    ]


def test_only_a_few_replays_are_saved(tmp_path):
    evaluate("survive", "random", "greedy", games=200, replays=tmp_path, ranks=3)
    assert len(list(tmp_path.iterdir())) == 40


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess", "greedy", "random"], "unknown game"),
        (["supply", "gredy", "random"], "did you mean 'greedy'"),
        (["supply", "greedy", "random", "--games", 0], "games must be"),
        (["supply", "greedy", "random", "--games", 10**12], "games must be"),
        (["supply", "greedy", "random", "--games", 1], "try 2"),
        (["supply", "greedy", "random", "--seed", -1], "seed must be"),
        (["supply", "greedy", "random", "--workers", 0], "workers must be"),
        (["supply", "greedy", "random", "--rule", "helth=3"], "did you mean 'health'"),
        (["supply", "greedy", "random", "--full"], "--full is for a report card"),
        (["supply", "greedy", "random", "--replays", __file__], "is a file"),
        (["supply", "greedy", "--compare", "nowhere/*"], "no checkpoint matches"),
        (["supply", "greedy", f"{policies.MODULE}:raising"], "raising' failed with RuntimeError"),
        (["supply", f"{policies.MODULE}:illegal", "random"], "is not legal"),
        (["supply", f"{policies.MODULE}:exiting", "random"], "exiting' failed with SystemExit"),
    ],
)
def test_bad_input_is_named(cli, arguments, cause):
    finished = cli("eval", *arguments)
    assert (finished.code, finished.out) == (2, "")
    assert cause in finished.err
