import numpy as np
import pandas as pd
import pytest

from card_agents import Player
from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments import evaluate
from card_experiments.analysis import balance, record
from card_experiments.balance import rule_sets, sampling
from card_experiments.balance.measures import measures_of
from card_experiments.balance.verdicts import differences, dominant_style, estimates, verdict
from card_experiments.common.statistics import Interval
from tests.reference.cards import rank

SMALL = {"agents": ["greedy"], "styles": False, "workers": 1}
SMALL_FLAGS = "--agent", "greedy", "--games", 50, "--workers", 1


def verdicts(result):
    return result.differences.set_index("measure")["verdict"].to_dict()


@pytest.mark.slow
def test_a_rule_set_rarely_differs_from_itself():
    alarms, is_ever_unequal = 0, False
    for seed in range(200):
        found = balance("supply", {}, games=60, seed=seed, max_turns=20, **SMALL).differences
        alarms += found["verdict"].isin(["higher", "lower"]).any()
        is_ever_unequal |= found["difference"].any()
    assert alarms <= 16 and is_ever_unequal


def test_a_planted_change_is_found():
    found = verdicts(balance("supply", {"health": 10}, games=1000, **SMALL))
    assert (found["turns"], found["first_seat"]) == ("lower", "higher")


def test_shared_deals_show_that_an_idle_option_changes_nothing():
    # Nobody can afford a King, so its healing cannot matter.
    result = balance("supply", {"king_heal": 0}, games=1000, special_cost=40, max_turns=12, **SMALL)
    assert not result.differences["difference"].any()
    assert set(verdicts(result).values()) == {"about the same"}


def test_few_games_prove_no_sameness():
    result = balance("supply", {"king_heal": 0}, games=20, special_cost=40, max_turns=12, **SMALL)
    assert verdicts(result)["stalls"] == "inconclusive"


def test_the_measures_are_those_of_the_recorded_games():
    result = balance("survive", games=60, players=3, **SMALL)
    recording = record("survive", "greedy", games=60, players=3)
    games = recording.games
    behind = 0
    for game in games[games["winner"] >= 0].itertuples():
        pools = recording.table(game.game, game.moves // 2).position()["pools"]
        points = [sum(map(rank, pool)) for pool in pools]
        behind += points[game.winner] < max(points)
    assert result.measures.set_index("measure")["mean"].drop("skill").to_dict() == pytest.approx(
        {
            "first_seat": games["reward_0"].mean(),
            "last_seat": games["reward_2"].mean(),
            "draws": (games["winner"] < 0).mean(),
            "scoreless": (games.filter(like="points_").sum(axis=1) == 0).mean(),
            "turns": games["turns"].mean(),
            "comebacks": behind / 60,
        },
        abs=1e-5,
    )


def test_to_make_up_a_handicap_is_no_comeback():
    rules = {"bonus_health": 40, "max_turns": 40}
    recording = record("supply", "greedy", games=60, **rules)
    behind = further = 0
    for game in recording.games.query("winner >= 0").itertuples():
        seats = recording.table(game.game, game.moves // 2).position()["players"]
        deficit = seats[1 - game.winner]["health"] - seats[game.winner]["health"]
        behind += deficit > 0
        further += deficit > (40 if game.winner == 0 else 0)
    means = balance("supply", games=60, **rules, **SMALL).measures.set_index("measure")["mean"]
    assert further < behind and means["comebacks"] == pytest.approx(further / 60)


def test_lengths_allow_for_long_games_that_seldom_show():
    """One agent never stalls in these games, and the other shows that a game can."""
    short, stalling = np.tile([19.0, 21.0], 100), np.tile([20.0, 200.0], 100)
    side = sampling.Evidence({("a", "turns"): short, ("b", "turns"): stalling})
    side.measures["c", "turns"] = short[:198]
    sides, measures = {"base": side, "other": side}, measures_of(Ruleset("supply"))
    levels, changes = estimates(sides, measures), differences(sides, measures)
    assert levels["high"][0] > 22 and changes["verdict"][0] == "inconclusive"
    assert list(changes["is_rough"]) == list(levels["is_rough"][:3]) == [False, False, True]


def test_equal_returns_in_a_few_games_prove_nothing():
    result = balance("hanabi", {"players": 3}, agents=["random"], games=10, workers=1)
    row = result.measures.set_index("measure").loc["mean_return"].iloc[0]
    assert row["mean"] == 0 < row["high"] and verdicts(result)["mean_return"] == "inconclusive"


def test_workers_do_not_change_the_result():
    alone, shared = (
        balance("survive", "same_suit", agents=["random"], games=30, workers=n) for n in (1, 2)
    )
    assert alone.to_json() == shared.to_json()


def test_styles_meet_in_both_orders_among_more_players():
    result = balance("survive", {"players": 3}, agents=["random"], games=50, workers=1)
    edges = result.styles.set_index(["rules", "style", "opponent"])["mean"]
    assert edges["base", "builder", "dumper"] == -edges["base", "dumper", "builder"]
    assert edges["players=3", "builder", "dumper"] != -edges["players=3", "dumper", "builder"]
    assert {"last_seat", "top_style"} <= set(result.differences["measure"])


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.01, 0.2, "higher"), (-0.2, -0.01, "lower"), (-0.04, 0.04, "about the same"),
     (-0.04, 0.06, "inconclusive")],
)  # fmt: skip
def test_a_verdict_follows_from_the_interval(low, high, expected):
    assert verdict(Interval((low + high) / 2, low, high), 0.05) == expected


@pytest.mark.parametrize(
    ("ab", "bc", "ac", "expected"),
    [(0.5, 0.5, 0.5, "a"), (0.5, 0.5, -0.5, "none"), (0.5, 0.5, 0.05, "inconclusive")],
)
def test_a_style_dominates_only_by_beating_all_others(ab, bc, ac, expected):
    edges = [("a", ab), ("b", -ab), ("b", bc), ("c", -bc), ("a", ac), ("c", -ac)]
    rows = pd.DataFrame([(s, e - 0.1, e + 0.1) for s, e in edges], columns=["style", "low", "high"])
    assert dominant_style(rows) == expected


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("health=3..5", [3, 4, 5]),
        ("health=10..50", list(range(10, 51, 5))),
        (" Special-Cost = 5..20:7", [5, 12, 19]),
        ("jokers=false..true", [False, True]),
    ],
)
def test_a_sweep_lists_its_values(text, values):
    assert rule_sets.read_sweep(Ruleset("supply"), text).values == values


def test_changes_apply_on_top_of_the_base_rules():
    sides = rule_sets.compared(Ruleset("supply", {"health": 9}), ["tweaks", {"king_heal": "2"}])
    assert list(sides) == ["base", "tweaks", "king_heal=2"]
    assert sides["tweaks"] == Ruleset("supply", {"health": 9, "preset": "tweaks"})


def test_the_command_compares_and_reports(cli, tmp_path):
    report = tmp_path / "new" / "report.html"
    flags = "--vs", "tweaks", "--vs", "health=10", "--out", report
    result = cli("balance", "supply", *flags, *SMALL_FLAGS, "--json").json()
    base, changed = result["rule_sets"].values()
    assert (base["health"], changed["health"], changed["jack_picks"]) == (30, 10, True)
    assert len(result["dominant_styles"]) == 2 and len(result["differences"]) == 7
    page = report.read_text()
    assert "data:image/png" in page and "http" not in page.split("base64,")[0]
    assert list(report.parent.iterdir()) == [report]


def test_a_sweep_is_plotted_over_its_option():
    result = balance("supply", sweep="health=5..15:5", games=40, **SMALL)
    (axes,) = result.plot("turns").axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("health", [5, 10, 15])
    assert next(iter(result.rule_sets)) == "health=30"


def test_one_rule_set_alone_is_described(cli, tmp_path):
    printed = cli(
        "balance", "survive", *SMALL_FLAGS, "--no-styles", "--out", tmp_path / "r.html"
    ).out
    assert "0-0 games" in printed and "95% interval" in printed


def test_a_users_name_stays_text_in_the_report():
    def policy(observations, masks):
        return masks.argmax(axis=1)

    policy.__name__ = "<script>$\\x{$"
    page = balance("survive", "same_suit", agents=[policy], styles=False, games=10).html()
    assert "<script>" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--vs", "helth=10"], "did you mean 'health'"),
        (["--vs", "health=0"], "from 1 to 200"),
        (["--vs", "tweeks"], "did you mean 'tweaks'"),
        (["--sweep", "health=20..10"], "is empty"),
        (["--sweep", "health=10..10"], "is empty"),
        (["--sweep", ""], "NAME=A..B"),
        (["--sweep", "health=1..999"], "from 1 to 200"),
        (["--sweep", "health=1..9:0"], "step must be"),
        (["--sweep", "health=1..200:1"], "the limit is 50"),
        (["--sweep", "health=1..9", "--vs", "tweaks"], "not both"),
        (["--find", "helth"], "did you mean 'health'"),
        (["--find", "health=30"], "find takes NAME, NAME=A..B"),
        (["--find", "health=9..3"], "is empty"),
        (["--find", "health=1..999"], "from 1 to 200"),
        (["--find", "health", "--find", "health=1..9"], "two different ranges"),
        (["--find", "health", "--vs", "tweaks"], "not both"),
        (["--aim", "draws=0"], "name them with --find"),
        (["--find", "health", "--aim", "draw=0"], "did you mean 'draws'"),
        (["--find", "health", "--aim", "draws=5"], "as in 0.05, or 5%"),
        (["--find", "health", "--aim", "turns=nan"], "must be a number"),
        (["--find", "health", "--aim", "turns=30..20"], "LOW..HIGH"),
        (["--find", "health", "--aim", "skill=0.5", "--agent", "random"], "has no skill"),
        (["--train", "--steps", 0], "steps must be"),
        (["--agent", "gredy"], "did you mean 'greedy'"),
        (["--agent", "rush", "--agent", "rush"], "is taken"),
        (["--games", 10**9], "games must be"),
        (["--steps", 5], "only applies with --train"),
        (["--out", "."], "cannot write"),
        (["--out", f"{__file__}/report.html"], "cannot write"),
    ],
)
def test_bad_input_fails_before_any_game(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(sampling, "Schedule")
    agent = [] if "--agent" in flags else ["--agent", "greedy"]
    finished = cli("balance", "supply", *agent, *flags)
    assert finished.code == 2 and message in finished.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_each_side_trains_the_shipped_network_on(cli, tmp_path):
    flags = "--vs", "health=20", "--train", "--steps", 2048, "--no-styles", "--out", tmp_path / "r"
    result = cli("balance", "supply", *SMALL_FLAGS, "--games", 400, *flags, "--json").json()
    trained = [row for row in result["measures"] if row["agent"] == "trained"]
    skill = {row["rules"]: row["low"] for row in trained if row["measure"] == "skill"}
    # So few steps would not teach a new network to beat greedy.
    assert list(skill) == ["base", "health=20"] and min(skill.values()) > 0
    assert "luck of training" in (tmp_path / "r").read_text()


class Caller(Player):
    def choose(self, table):
        return "call"


def test_a_users_game_is_measured_in_points_with_a_users_player(leduc):
    result = balance(leduc, agents=["random", Caller], games=200, workers=1)
    means = result.measures.set_index(["agent", "measure"])["mean"]
    games = record(leduc, "random", games=200).games
    assert means["random", "first_seat_points"] == pytest.approx(games["reward_0"].mean())
    match = evaluate(leduc, Caller, "random", games=200, workers=1)
    assert means["Caller", "skill"] == pytest.approx(2 * match.score - 1, abs=1e-6)
    assert means["Caller", "skill_points"] != means["Caller", "skill"]
    assert ("random", "comebacks") not in means and result.dominant_styles == {}
    assert "Your own agent." in result.html()


def test_a_users_game_has_default_levels(leduc):
    agents = balance(leduc, games=10, workers=1).agents
    assert [agent["name"] for agent in agents] == ["random", "ismcts:simulations=32"]


def test_a_search_agent_plays_fewer_games():
    agents = ["greedy", "ismcts:simulations=2"]
    result = balance("supply", agents=agents, styles=False, games=600, workers=1, max_turns=6)
    assert list(result.measures.groupby("agent")["deals"].max()) == [600, 12]


def test_an_unknown_measure_is_not_plotted():
    with pytest.raises(CardEnvsError, match="did you mean 'turns'"):
        balance("survive", games=10, **SMALL).plot("turn")
