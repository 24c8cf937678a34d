import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import card_agents
from card_agents.descriptions import describe
from card_envs.ruleset import Ruleset
from card_experiments.analysis import Balance, balance
from card_experiments.balance import page as report_page
from card_experiments.balance import tables, verdicts
from card_experiments.balance.measures import measures_of
from card_experiments.balance.sampling import Evidence
from card_experiments.balance.summary import rules_explained, summary
from card_experiments.cli.common import out
from tests.browsing import LAPTOP, chromium, overflows, watched_page

SMALL = {"agents": ["greedy"], "styles": False, "workers": 1}
A4_LESS_MARGINS = {"width": 680, "height": 1000}


def text_of(result):
    return " ".join(" ".join(point) for passage in summary(result) for point in passage.bullets)


def study_of(**edges):
    """A study in which each agent's first-seat edge goes from one value to another."""
    rules, luck = Ruleset("supply"), np.random.default_rng(0).random((2, 20_000))
    evidence = {label: Evidence() for label in ("base", "other")}
    for agent, means in edges.items():
        for side, mean, draws in zip(evidence.values(), means, luck, strict=True):
            wins = draws.argsort() < len(draws) * (1 + mean) / 2
            side.measures[agent, "first_seat"] = np.where(wins, 1.0, -1.0)
            side.measures |= {(agent, name): np.zeros(len(draws)) for name in ("draws", "stalls")}
    measures = measures_of(rules)
    return Balance(
        dict.fromkeys(evidence, rules.public),
        [{"name": agent} for agent in edges],
        0,
        verdicts.estimates(evidence, measures),
        verdicts.differences(evidence, measures),
        verdicts.style_edges(evidence),
    )


@pytest.mark.parametrize(
    ("edges", "verdict", "told"),
    [
        ((-0.34, -0.08), "higher", "Fairer: from an edge of -34.0% to -8.0%"),
        ((-0.34, -0.08), "higher", "the first player's chance goes from 33% to 46%"),
        ((0.34, 0.08), "lower", "Fairer: "),
        ((0.1, -0.4), "lower", "Less fair: "),
        ((0.3, -0.3), "lower", "Reversed: "),
        ((0.01, -0.03), "lower", "Worse for the first player, slightly: "),
        ((0.1, -0.4), "lower", "The first player is worse off under other."),
        ((0.3, 0.3), "about the same", "About the same: first-seat edge"),
    ],
)
def test_a_change_is_told_with_its_size_and_meaning(edges, verdict, told):
    result = study_of(ppo=edges)
    assert result.differences["verdict"][0] == verdict
    assert told in text_of(result)


@pytest.mark.parametrize(
    ("weak", "disagree"),
    [((0, -0.4), True), ((0.4, 0.6), True), ((0.2, 0.2), True), ((0.3, 0.1), False)],
)
def test_levels_that_disagree_are_said_to(weak, disagree):
    result = study_of(greedy=weak, ppo=(0.4, 0))
    rows = result.differences.query("measure == 'first_seat'")
    assert list(rows["levels_disagree"]) == [disagree] * 2
    assert ("disagree on first-seat edge" in text_of(result)) == disagree


def test_the_strongest_agent_leads_and_an_edge_that_stays_is_told():
    first, second, *_ = summary(study_of(random=(0.06, 0.1), ppo=(0.46, 0.46)))[0].bullets
    assert first == (
        "The first player is favoured under both.",
        "Their chance with ppo is 73% under base and 73% under other; 50% is fair.",
    )
    assert " ".join(second).startswith("First-seat edge: about the same with ppo. Less fair, ")


def test_each_number_of_players_has_its_own_fair_chance():
    first, *_ = summary(balance("survive", {"players": 4}, games=600, **SMALL))[0].bullets
    assert first.text.endswith("; 50% and 25% are fair.")


def test_a_sweep_names_the_fairest_value_only_as_far_as_it_knows():
    result = balance("supply", sweep="bonus_health=0..45:15", games=190, max_turns=40, **SMALL)
    [edge, *others] = summary(result)[0].bullets
    assert "seems fairest at bonus_health=" in edge.text and "but may be at" in edge.text
    assert not any("first-seat" in " ".join(point).lower() for point in others)
    assert others[-1].lead == "Only a rough guide:"
    assert "Seat 1 is the second player" in rules_explained(result)["bonus_health"][0]


def test_too_few_games_are_said_to_be_and_the_games_named_settle_it():
    rules = {"vs": {"row_size": 6}, "max_turns": 14, "health": 10, **SMALL}
    few = balance("supply", games=10, **rules)
    assert "too few to tell" in text_of(few) and "About the same" not in text_of(few)
    [games] = re.findall(r"--games (\d+) would settle", text_of(few))
    enough = balance("supply", games=int(games), **rules).differences
    assert "inconclusive" not in set(enough["verdict"]) and not enough["games_needed"].any()


def test_a_sweep_marks_its_base():
    result = balance("supply", sweep="health=20..40:10", games=20, **SMALL)
    labels = [row[0] for row in tables.at_a_glance(result).rows]
    assert labels == ["health=20", "health=30 (base)", "health=40"]
    [mark] = result.plot("turns").axes[0].texts
    assert (mark.get_text(), mark.xy[0]) == ("base", 30)


def test_every_named_agent_is_explained(game):
    assert all(describe(name, game) for name in card_agents.names(game))


def test_the_default_levels_end_with_ppo_and_fit_80_columns(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(out, "width", 80)
    flags = "--vs", "health=5", "--rule", "max_turns=6", "--games", 10, "--workers", 1
    printed = cli("balance", "supply", *flags, "--out", tmp_path / "r.html").out
    rows = [line.split() for line in printed.splitlines() if re.match(r"   \w", line)]
    assert [row[0] for row in rows[:5]] == ["random", "greedy", "expert", "ismcts", "ppo"]
    assert all(" to " in " ".join(row) and len(row) >= 8 for row in rows)


@pytest.mark.slow
def test_the_report_fits_a_phone_a_desktop_and_paper(tmp_path):
    vs = ["tweaks", {"merge_barriers": True, "bonus_health": 100}]
    result = balance("supply", vs, agents=["random", "greedy"], games=20, workers=1)
    (tmp_path / "report.html").write_text(result.html(), encoding="utf-8")
    cut_off = """[...document.querySelectorAll('table')].filter(table =>
        table.getBoundingClientRect().right > table.parentNode.getBoundingClientRect().right + 1)"""
    with chromium() as browser:
        for viewport in ({"width": 390, "height": 800}, LAPTOP, A4_LESS_MARGINS):
            with watched_page(browser, (tmp_path / "report.html").as_uri(), viewport) as page:
                page.emulate_media(media="print" if viewport is A4_LESS_MARGINS else "screen")
                assert not overflows(page) and page.evaluate(f"{cut_off}.length") == 0
                text = page.inner_text("body")
    for explanation in ("A preset", "A Jack picks", describe("turtle", "supply"), "A beginner"):
        assert explanation in text


def test_a_sweep_on_paper_speaks_only_of_the_tables_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "_measure_plot", lambda *_: Figure((1, 1)))  # plots are slow
    result = balance("supply", sweep="max_turns=2..3", agents=["random"], games=10, workers=1)
    (tmp_path / "report.html").write_text(result.html(), encoding="utf-8")
    address = (tmp_path / "report.html").as_uri()
    with chromium() as browser, watched_page(browser, address, A4_LESS_MARGINS) as page:
        page.emulate_media(media="print")
        closed = page.inner_text("body")
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        for words in ("The tables give", "Changes are in"):
            assert words not in closed and words in page.inner_text("body")
