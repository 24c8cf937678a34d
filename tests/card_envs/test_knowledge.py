"""What a seat knows: the redeal keeps it, without bias, and forgets all else."""

import contextlib
import itertools
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import card_agents
from card_envs import CardEnvsError, Table, check_game, load_game
from card_envs.declaring.cells import NO_OWNER
from card_envs.declaring.constrained_deals import Gaps, deal_freely, deal_restricted
from card_envs.declaring.redeal import layers_of
from card_envs.declaring.redeal_checks import MoveEvidence, PrivateMemories
from card_envs.engine import loops
from card_envs.engine.cards import NO_CARD
from card_envs.engine.move_log import NO_LOG
from card_envs.engine.plain import PlainRecord, in_python
from card_envs.engine.state import copy_states
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_experiments import evaluate
from tests.card_envs import kinds, planted
from tests.small_games import write_game


def after(moves, game, seed, **options):
    """A game of random moves, and those moves whole."""
    table, rng, made = Table(game, seed=seed, **options), random.Random(seed), []
    while len(made) < moves and table.to_move is not None:
        made.append((table.to_move, rng.choice(table.legal_moves())))
        table.play(made[-1][1])
    return table, made


def hands(table):
    return [player["hand"] for player in table.position()["players"]]


@pytest.mark.parametrize("seed", range(8))
def test_every_deal_that_fits_is_equally_likely(seed):
    """The truth is a list of all orders of the cards. Seat 0 is known to have a copy of card 0."""
    rng, cards = random.Random(seed), [0, 0, 1, 1, 2, 3]
    owners = np.array([0, 0, 1, 1, 2, NO_OWNER])
    while True:
        allowed = np.array([rng.randrange(16) for _ in range(4)])[owners] | (owners < 0) * 15
        fitting = Counter(
            tuple(cards[index] for index in order)
            for order in itertools.permutations(range(6))
            if order.index(0) < 2 and all(allowed[n] >> cards[i] & 1 for n, i in enumerate(order))
        )
        if len(fitting) > 3:
            break
    game, dealt = PlainRecord(np.full(1, seed, [("stream", np.int64)])), Counter()
    for _ in range(40 * len(fitting)):
        layers, gaps = layers_of(Counter(cards)), Gaps(allowed, owners, np.full(6, NO_CARD))
        in_python(deal_restricted)(game, layers, gaps, np.array([1, 0, 0]))
        in_python(deal_freely)(game, layers, gaps.dealt)
        dealt[tuple(gaps.dealt.tolist())] += 1
    assert dealt.keys() <= fitting.keys()
    expected = [dealt.total() * ways / fitting.total() for ways in fitting.values()]
    assert chisquare([dealt[deal] for deal in fitting], expected).pvalue > 1e-4


@pytest.mark.parametrize("how", ["redeal", "from_view"])
def test_at_hearts_a_seat_keeps_its_voids_and_the_cards_that_it_was_passed(how):
    voids_seen = passes_seen = changed = 0
    for seed in range(60 if how == "redeal" else 12):
        table, made = after(44, "hearts", seed)
        seat, plays = seed % 4, [(n, move[5:]) for n, move in made if move.startswith("play")]
        view = table.view(seat)
        guess = table.redeal(seat, seed) if how == "redeal" else Table.from_view(view, seed)
        assert guess.view(seat) == view
        changed += hands(guess) != hands(table)
        for index, (player, card) in enumerate(plays):
            if card[-1] != (led := plays[index - index % 4][1][-1]):
                voids_seen += player != seat
                assert not [own for own in hands(guess)[player] if own[-1] == led]
        for card in {move[5:] for n, move in made if n == seat} - {card for _, card in plays}:
            passes_seen += 1
            assert [card in hand for hand in hands(guess)] == [card in h for h in hands(table)]
    assert voids_seen > 10 and passes_seen > 5 and changed > 10


def test_at_hanabi_a_seat_sees_all_hands_but_its_own_and_keeps_its_hints():
    table = Table("hanabi", seed=0)
    colour = (hint := table.legal_moves()[5]).split()[-1]
    table.play(hint)
    assert table.view(1)["players"][1]["hand"] == [None] * 5
    assert table.view(1)["players"][0]["hand"] == hands(table)[0]
    for guess in (table.redeal(1, 1), table.redeal(1, 2), Table.from_view(table.view(1), 3)):
        assert hands(guess)[0] == hands(table)[0] and hands(guess)[1] != hands(table)[1]
        true, guessed = ([c[:-1].lower() == colour for c in hands(t)[1]] for t in (table, guess))
        assert guessed == true


def test_a_view_keeps_a_known_card_of_which_another_copy_shows():
    table = Table(kinds.signs(must_hold=lambda game, viewer, seat: (seat == 1) << 63), seed=0)
    view = table.view(0)
    view["players"][1] |= {"shown": "Wild", "hand": [None] * 7}
    assert "Wild" not in view["players"][0]["hand"] + view["players"][3]["hand"]
    guesses = (find_game("signs").deal_view(view, seed) for seed in range(10))
    assert all("Wild" in guess["players"][1]["hand"] for guess in guesses)


def test_a_team_sees_its_own_hands():
    table = Table(kinds.signs(), seed=0)
    seen = [player["hand"] for player in table.view(4)["players"]]
    assert [all(hand) for hand in seen] == [False, True, False, False, True, False]
    blocks = table.decode(table.observe(4))["players"]
    assert [block["hand"] for block in blocks] == [seen[4], [], [], seen[1], [], []]
    kept = [a == b for a, b in zip(hands(table), hands(table.redeal(4, 0)), strict=True)]
    assert kept == [False, True, False, False, True, False]


def test_a_secret_move_is_heard_whole_by_its_own_seat_alone():
    table, made = after(4, kinds.signs(), 0)
    public = [(0, "(secret)"), made[1], (1, "(secret)"), made[3]]
    assert table.history() == public and table.history(1) == [*public[:2], *made[2:]]
    redealt = table.redeal(1, 0)
    assert redealt.history() == table.history(1) and redealt.history(0) == public
    assert [player["sign"] > 0 for player in redealt.position()["players"][:2]] == [False, True]


def test_a_player_hears_its_own_secret_moves_and_no_others():
    class Listener(card_agents.Player):
        def choose(self, table):
            for seat in (None, *range(table.players)):
                whole.update(n == table.to_move for n, m in table.history(seat) if m == "rock")
            return table.legal_moves()[0]

    whole = set()
    evaluate(kinds.signs(), Listener, Listener, games=3)
    assert whole == {True}


@pytest.mark.slow
def test_check_finds_a_redeal_that_breaks_a_void():
    with pytest.raises(CardEnvsError, match=r"could not have made its move 'play .*may_hold"):
        check_game(load_game(Path(__file__).with_name("oh_hell.py")), 30)


@pytest.mark.slow
def test_check_finds_a_redeal_that_no_deal_could_give():
    with pytest.raises(CardEnvsError, match=r"puts \w+ in hand\[1\], where set_up did not"):
        check_game(kinds.goofspiel(), 1)


@pytest.mark.parametrize(
    ("knowledge", "named"),
    [
        ({"may_hold": lambda game, viewer, seat: kinds.SUITS[0]}, r"hand\[1\] has AH, which may"),
        ({"must_hold": lambda game, viewer, seat: kinds.PRIZES}, "seat 1 does not have AD"),
    ],
)
def test_check_finds_knowledge_that_is_false(knowledge, named):
    rules = Ruleset(kinds.goofspiel(**knowledge))
    in_python(loops.deal)(states := rules.blank_states(1), *np.zeros((2, 1), int))
    with pytest.raises(CardEnvsError, match=named):
        in_python(MoveEvidence(rules).check_knowledge)(states)


SEALED_BID = {
    "fields": "bid = number(0, 2, per_seat=True, seen_by='owner', memory=True)",
    "set_up": "game.bid[1] = 1 + random_below(game, 2)",
}


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        (
            {"play": "game.total = game.bid[1]"},
            r"reset bid\[1\], the last move gives another total",
        ),
        ({"returns": "game.bid[1] * (1 - 2 * seat)"}, "gives other returns"),
        ({"play": "game.total = 0 // game.bid[1]"}, r"fails \(.*line \d+: ZeroDivisionError"),
        ({"play": "game.bid[1] += 1"}, None),
    ],
)
def test_rules_must_not_read_a_memory_that_a_redeal_resets(tmp_path, parts, named):
    rules = Ruleset(load_game(write_game(tmp_path, **SEALED_BID | parts)))
    zero = np.zeros(1, int)
    in_python(loops.deal)(before := rules.blank_states(1), zero, zero)
    in_python(loops.play)(after := copy_states(before), zero, zero, NO_LOG.actions, NO_LOG.lengths)
    check = in_python(PrivateMemories(rules).check)
    check(copy_states(before), after, 0, 1)  # the bid's owner forgets nothing
    with pytest.raises(CardEnvsError, match=named) if named else contextlib.nullcontext():
        check(before, after, 0, 0)


@pytest.mark.slow
def test_check_finds_rules_that_read_a_rivals_memory(tmp_path):
    name = load_game(write_game(tmp_path, **SEALED_BID, play="game.total = game.bid[1]"))
    with pytest.raises(CardEnvsError, match="the rules read a memory that is hidden from seat 0"):
        check_game(name, 20)


def test_check_finds_a_hidden_number_that_is_kept():
    with pytest.raises(CardEnvsError, match="no redeal for seat 0 ever changes die"):
        check_game(planted.register("kept number"), 5)
