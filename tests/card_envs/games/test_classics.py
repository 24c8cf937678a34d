"""The classic games. interop/compare_classics.py plays four of them against OpenSpiel's."""

import importlib
import random
import runpy
from pathlib import Path

import gymnasium
import pettingzoo
import pytest
from gymnasium.envs.toy_text import blackjack
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

import card_agents
import card_envs
from card_envs import Table
from card_envs.registry import CLASSICS, find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import looks_of
from card_experiments import evaluate
from card_experiments.replays.story import ending, sentence
from tests.conftest import LEDUC
from tests.small_games import run_python

ROOT = Path(card_envs.__file__).parents[1]
NAMES = ["North", "East", "South", "West"]
RANKS = ["A", *map(str, range(2, 11)), "J", "Q", "K"]


def dealt(game, *hands, **fields):
    position = Table(game, seed=0).position() | fields
    for player, hand in zip(position["players"], hands, strict=True):
        player["hand"] = hand
    return Table.from_position(position)


def a_suit_each(game, suits, **fields):
    return dealt(game, *([rank + suit for rank in RANKS] for suit in suits), **fields)


def finish(table):
    while table.to_move is not None:
        table.play(table.legal_moves()[0])
    return table


def test_hearts_pays_a_moon_shot_and_tells_of_it():
    table = a_suit_each("hearts", "SCHD", phase="play", direction="none", to_move=1, leader=1)
    assert table.legal_moves() == ["play 2C"]
    for move in ("play 2C", "play AH", "play 2D"):
        table.play(move)
    assert "play QS" not in table.legal_moves()
    before = table.copy()
    table.play("play 2S")
    assert sentence(before, "play 2S", table, NAMES).endswith("East took the trick, for 1.")
    assert [player["trick"] for player in table.view(0)["players"]] == ["2S", "2C", "AH", "2D"]
    assert finish(table).returns() == [-6.5, 19.5, -6.5, -6.5]
    assert ending(table, NAMES).startswith("East shot the moon. Points: 26 for North, 0 for East,")


@pytest.mark.parametrize(
    ("bids", "scores"),
    [([0, 13, 0, 0], (200, 230)), ([1, 3, 2, 1], (-30, 49)), ([1, 0, 0, 3], (90, -160))],
)
def test_spades_scores_contracts_bags_and_nils(bids, scores):
    table = a_suit_each("spades", "HSDC")
    for bid in bids:
        table.play(f"bid {bid}")
    lead = (scores[1] - scores[0]) / 2
    assert finish(table).returns() == [-lead, lead, -lead, lead]


def test_no_hand_of_spades_pays_more_than_four_nils_of_which_two_fail_with_bags():
    position = a_suit_each("spades", "HDSC").position()
    north, south = (position["players"][seat]["hand"] for seat in (0, 2))
    north[north.index("2H")], south[south.index("2S")] = "2S", "2H"
    table = Table.from_position(position)
    for _ in range(4):
        table.play("bid 0")
    assert max(finish(table).returns()) == (200 + 287) / 2 == Ruleset("spades").largest_return


def test_at_hanabi_the_third_misplay_loses_all():
    table = Table("hanabi", seed=0, players=4)
    assert table.legal_moves()[:5] == ["play 1", "play 2", "play 3", "play 4", "hint +1 red"]
    while table.to_move is not None:
        before, card = table.copy(), table.position()["players"][table.to_move]["hand"][0]
        table.play("play 1")
        assert f"play 1. This turned up {card}." in sentence(before, "play 1", table, NAMES)
    assert table.position()["lives"] == 0 and table.returns() == [0] * 4


def test_blackjack_pays_what_gymnasiums_does_for_the_same_cards(monkeypatch):
    theirs, rng, cards = gymnasium.make("Blackjack-v1"), random.Random(0), []
    monkeypatch.setattr(blackjack, "draw_card", lambda _: cards.pop(0))
    for seed in range(400):
        table, hits = Table("blackjack", seed=seed), rng.randrange(3)
        while table.to_move is not None:
            table.play("hit" if len(table.history()) < hits else "stick")
        piles = table.position()["players"][0]["hand"], table.position()["dealer"]
        own, dealers = ([min(RANKS.index(c[:-1]) + 1, 10) for c in pile[::-1]] for pile in piles)
        cards[:] = [*[*dealers, 2][:2], *own, *dealers[2:]]
        theirs.reset()
        steps = [theirs.step(int(move == "hit")) for _, move in table.history()]
        assert steps[-1][1:3] == (table.returns()[0], True) and not cards


@pytest.mark.slow
def test_blackjacks_ppo_is_near_the_best_and_its_interval_covers_its_exact_return():
    solver = runpy.run_path(ROOT / "experiments" / "recipes" / "solve_blackjack.py")
    best, exact = solver["mean_return"](), solver["exact_return"]("ppo")
    result = evaluate("blackjack", "ppo", games=200_000, workers=1)
    assert best - 0.01 < exact <= best + 1e-12
    assert result.mean_return_low < exact < result.mean_return_high


@pytest.mark.filterwarnings("error:.*has changed since")
@pytest.mark.parametrize("game", CLASSICS)
def test_each_has_a_ladder_and_one_short_file(game):
    assert {"greedy", "ppo", "champion"} < set(card_agents.names(game))
    assert card_agents.load("ppo", game).identity()["sha256"]
    source = (ROOT / "card_envs" / "games" / f"{game}.py").read_text()
    imports = {line.split()[1] for line in source.splitlines() if line.startswith("from card_")}
    assert imports <= {"card_envs", "card_envs.toolkit"} and len(source.splitlines()) < 230


def test_a_users_game_replaces_a_classic_and_takes_none_of_its_agents():
    classic = find_game("leduc")
    assert card_envs.load_game(LEDUC) == "leduc" and find_game("leduc") is not classic
    assert card_agents.names("leduc") == ["first", "last", "random", "ismcts"]


def test_a_variant_that_imports_a_classics_parts_replaces_it_too():
    find_game("leduc")
    leduc = importlib.import_module(CLASSICS["leduc"])
    card_envs.register_game(
        "leduc", title="Mine", state=leduc.Leduc, deck=leduc.DECK, moves=leduc.MOVES,
        set_up=leduc.set_up, legal=leduc.legal, play=leduc.play, returns=lambda game, seat: 0,
    )  # fmt: skip
    assert find_game("leduc").title == "Mine" and "ppo" not in card_agents.names("leduc")


def test_leducs_cards_are_shown_at_a_showdown_and_not_after_a_fold():
    for moves, is_shown in (("call call call call", True), ("raise fold", False)):
        table = Table("leduc", seed=0)
        for move in moves.split():
            table.play(move)
        card = table.position()["players"][1]["hand"]
        assert table.view(0)["players"][1]["hand"] == (card if is_shown else None)
        assert ("showed" if is_shown else "East folded") in ending(table, NAMES[:2])


def test_a_card_in_the_hand_can_be_clicked():
    table = a_suit_each("spades", "HSDC")
    scene = card_envs.seam.viewpoint_of(table, 0).scene(narrow=True)
    assert [target.key for target in scene.targets] == [f"{rank}H" for rank in [*RANKS[1:], "A"]]
    assert looks_of(table).clicks(table.rules, "play 2H") == ("2H",)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("game", ["blackjack", "spades"])
def test_the_libraries_checkers_pass_for_one_player_and_for_teams(game):
    api_test(pettingzoo.make("aec", f"card_envs/{game}-v0"), num_cycles=20)
    parallel_api_test(pettingzoo.make("parallel", f"card_envs/{game}-v0"), num_cycles=20)
    check_env(gymnasium.make(f"card_envs/{game.title()}-v0").unwrapped, skip_render_check=True)


def test_a_processor_without_vector_or_bit_instructions_plays_the_same_games():
    script = """
import hashlib, json, card_envs
batch, digest = card_envs.Batch("hanabi", 8, seed=5), hashlib.sha256()
for _ in range(40):
    step = batch.step(batch.random_actions())
    digest.update(step.observation.tobytes() + step.action_mask.tobytes())
print(json.dumps(digest.hexdigest()))
"""
    assert run_python(script, NUMBA_CPU_NAME="generic") == run_python(script)
