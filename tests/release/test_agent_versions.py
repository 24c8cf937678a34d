"""Version 1 of every named agent, and suite 1 of the report card, play as in release 0.1.0.

Run as a module on that release, where bare names mean version 1, this wrote both samples.
"""

import pytest

import card_agents
from card_envs import Table
from card_experiments import report_card
from tests.release.pins import assert_kept, digest, read_sample, write_sample

PLAY, CARD = "agents-v1-play.json", "report-card-suite-1.json"
RULES = {
    "survive": {"default": {}, "same_suit": {"preset": "same_suit"}, "3 players": {"players": 3}},
    "supply": {"default": {}, "tweaks": {"preset": "tweaks"}},
}
SEARCHERS = ("ismcts", "champion")

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained")


def play_digest(game, name, options, settings=""):
    """The moves of a few games. A slow agent plays one, with `greedy` in the other seats."""
    agent = card_agents.load(name + settings, game, seed=1)
    rival = card_agents.load("greedy", game) if name in SEARCHERS else agent
    moves = []
    for seed in range(1 if name in SEARCHERS else 3):
        table = Table(game, seed=seed, **options)
        while table.to_move is not None:
            moves.append((agent if table.to_move == 0 else rival).choose(table))
            table.play(moves[-1])
    return digest(moves)


def card_figures(card):
    scores = {rung.opponent["name"]: rung.score for rung in card.rungs}
    return {"suite": card.suite, "scores": scores, "rating": [card.rating, card.low, card.high]}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        agents = [(game, name) for game, names in read_sample(PLAY).items() for name in names]
        metafunc.parametrize(("game", "name"), agents)


def test_version_1_plays_as_it_did(game, name):
    assert name in card_agents.names(game)
    played = {
        label: play_digest(game, name, options, ":version=1")
        for label, options in RULES[game].items()
    }
    assert played == read_sample(PLAY)[game][name]


def test_suite_1_gives_the_card_that_it_did(game):
    figures = card_figures(report_card(game, "greedy", games=20, suite=1, workers=1))
    stored = read_sample(CARD)[game]
    assert list(figures["scores"]) == list(stored["scores"])
    # A corrected result: from so few deals, the release's interval was too narrow.
    (rating, low, high), (kept, least, most) = stored.pop("rating"), figures["rating"]
    assert kept == pytest.approx(rating) and least <= low and high <= most
    assert_kept(stored, figures)


if __name__ == "__main__":
    play, cards = {}, {}
    for game, rule_sets in RULES.items():
        play[game] = {
            name: {label: play_digest(game, name, options) for label, options in rule_sets.items()}
            for name in card_agents.names(game)
        }
        cards[game] = card_figures(report_card(game, "greedy", games=20, workers=1))
    write_sample(PLAY, play)
    write_sample(CARD, cards)
