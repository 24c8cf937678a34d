import pytest

from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.analysis import balance
from card_experiments.balance.aims import read_aims
from card_experiments.balance.measures import measures_of
from card_experiments.balance.summary import summary
from card_experiments.common.statistics import Interval

SMALL = {"agents": ["greedy"], "styles": False, "workers": 1}
# Nobody dies or heals this soon, so each game lasts exactly `max_turns`.
TIMED = {"health": 200, "max_turns": 6, "games": 100, **SMALL}


def headline(result):
    return summary(result)[0].bullets[0].lead


def aim_of(name, value):
    [aim] = read_aims({name: value}, measures_of(Ruleset("supply")))
    return aim


@pytest.mark.parametrize(
    ("name", "value", "ends"),
    [
        ("first_seat", 0, (-0.04, 0.04)),
        (" Draws", "0", (0, 0.02)),
        ("draws", "0..5%", (0, 0.05)),
        ("first_seat", " -10% .. 0.1", (-0.1, 0.1)),
        ("turns", "25", (24, 26)),
        ("turns", (20, 30), (20, 30)),
    ],
)
def test_an_aim_is_a_value_or_a_range(name, value, ends):
    aim = aim_of(name, value)
    assert (aim.low, aim.high) == ends


@pytest.mark.parametrize(
    ("mean", "outcome"),
    [(0.01, "met"), (0.03, "probably met"), (-0.05, "probably missed"), (0.07, "missed")],
)
def test_an_outcome_follows_from_the_interval(mean, outcome):
    assert aim_of("first_seat", 0).outcome(Interval(mean, mean - 0.02, mean + 0.02)) == outcome


def test_an_end_that_no_result_can_pass_asks_for_no_games():
    growth = aim_of("draws", "0..5%").growth_to_settle(Interval(0, 0, 0.1))
    assert growth == pytest.approx(4)


def test_the_rules_found_are_fair_on_other_deals():
    found = balance("supply", find="bonus_health", games=3000, max_turns=40, **SMALL).found
    check = balance("supply", games=10_000, seed=1, **SMALL, **found.rules).measures
    assert abs(check.set_index("measure").loc["first_seat", "mean"]) < 0.05

    games = found.tried.set_index("bonus_health")["games"]
    assert games[found.rules["bonus_health"]] == 3000 and games[100] < 3000 / 5
    assert games.sum() < 101 * 3000 / 10
    assert 5 < found.contenders.low < found.rules["bonus_health"] < found.contenders.high < 35
    searched = found.tried.set_index("bonus_health").loc[found.rules["bonus_health"], "mean"]
    assert found.measures.set_index("measure").loc["first_seat", "mean"] != searched


def test_few_games_give_a_range_and_the_games_that_narrow_it():
    search = {"find": "bonus_health", "max_turns": 20, **SMALL}
    few = balance("supply", games=40, **search)
    wide = few.found.contenders
    assert wide.may_meet and "Nothing" not in headline(few)
    assert " ".join(summary(few)[0].bullets[1]).startswith(
        f"The best bonus_health lies from {wide.low} to {wide.high}, with 95% confidence. "
        f"About --games {wide.games_needed} would narrow"
    )
    narrow = balance("supply", games=wide.games_needed, **search).found.contenders
    assert narrow.high - narrow.low < min(2 * wide.values_then, wide.high - wide.low)


@pytest.mark.parametrize("agent", ["greedy", "greedy:version=1"])
def test_a_search_measures_the_skill_of_greedy_against_random(agent):
    search = {"find": "health=20..21", "aim": {"skill": 0.9}, "games": 40, "max_turns": 40}
    found = balance("supply", **search, **SMALL | {"agents": [agent]}).found
    assert found.tried["mean"].min() > 0.5
    assert found.measures.set_index("measure").loc["skill", "mean"] > 0.5


def test_the_smallest_change_wins_and_an_idle_option_is_left_alone():
    found = balance(
        "supply", find=["king_heal", "max_turns=1..30"], aim={"turns": "11..15"}, **TIMED
    ).found
    assert (found.changes, found.outcome) == ({"max_turns": 11}, "met")
    assert len(found.shortlist) > 1


def test_a_base_that_meets_the_aims_is_kept():
    result = balance("supply", find="max_turns=1..30", aim={"turns": "3..9"}, **TIMED)
    assert result.found.changes == {} and list(result.rule_sets) == ["base"]
    assert headline(result) == "The base meets the aim."


def test_the_nearest_is_given_when_nothing_meets_the_aims():
    result = balance("supply", find="max_turns=4..9", aim={"turns": 20}, **TIMED)
    assert (result.found.changes, result.found.outcome) == ({"max_turns": 9}, "missed")
    assert headline(result) == "Nothing in range meets the aim. max_turns=9 comes nearest."


def test_an_option_that_cannot_help_is_not_changed():
    result = balance("supply", find="king_heal", aim={"turns": 20}, **TIMED)
    assert (result.found.changes, result.found.outcome) == ({}, "missed")
    assert headline(result).endswith("The base is the best guess at the nearest.")
    assert summary(result)[0].bullets[1].lead == "Any value of king_heal may be the best:"


def test_rules_that_the_game_refuses_are_passed_over():
    small = {"aim": {"skill": 1}, "games": 20, "players": 4, **SMALL}
    assert balance("survive", find="ranks", **small).found.tried["ranks"].min() == 6
    with pytest.raises(CardEnvsError, match="allows none"):
        balance("survive", find="ranks=2..5", **small)


@pytest.mark.slow
def test_the_command_says_what_each_of_the_best_few_gives_up(cli, tmp_path):
    flags = "--find", "bonus_health=0..30", "--find", "bonus_money", "--rule", "max_turns=20"
    flags += "--agent", "greedy", "--no-styles", "--games", 300, "--workers", 1
    flags += "--out", tmp_path / "report.html"
    result = cli("balance", "supply", *flags, "--json").json()
    found = result["found"]
    assert found["rules"] == result["rules"] | found["changes"] != result["rules"]
    assert {row["rules"] for row in found["measures"]} == {found["shortlist"][0]}
    assert list(result["rule_sets"]) == ["base", *found["shortlist"]]
    page = (tmp_path / "report.html").read_text()
    assert page.count("The price:") + page.count("No other measure surely gets worse") == 3
