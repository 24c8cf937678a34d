"""Games that use the rest of the toolkit's chance, against real games, and partners."""

import numpy as np
import pytest

from card_envs import Batch, CardEnvsError, register_game
from card_envs import toolkit as t
from card_experiments import equilibrium, exploit

pytestmark = pytest.mark.slow


class Swaps(t.State):
    hand = t.card_set(per_seat=True, seen_by="owner")
    deck = t.pile(seen_by="nobody")
    gone = t.pile()
    moves_made = t.number(0, 3)


def deal(game):
    t.shuffle_deck(game, game.deck)
    for seat in range(2):
        game.hand[seat] = t.draw_cards(game.deck, 1 + seat)


def swap(game, move):
    seat, card = game.to_move, t.random_card(game, game.hand[game.to_move])
    game.hand[seat] &= ~t.only(card)
    t.put_on_top(game.deck if move else game.gone, card)
    if move == 2:
        t.shuffle_pile(game, game.deck)
    game.hand[seat] |= t.draw_cards(game.deck, 2 - seat)
    game.moves_made += 1
    is_over = game.moves_made == 3 or not game.hand[1 - seat]
    game.to_move = t.GAME_OVER if is_over else 1 - seat


def higher_hand(game, seat):
    return t.sum_of_numbers(game.hand[seat]) - t.sum_of_numbers(game.hand[1 - seat])


def test_draws_of_several_cards_and_reshuffles_have_their_real_chances():
    register_game(
        "swaps", state=Swaps, deck=t.cards_named("AS 2S 3S 4S 6S"), set_up=deal, play=swap,
        moves=["discard", "return", "shuffle in"], legal=lambda game, move: True,
        returns=higher_hand, payoff="points", largest_return=20,
    )  # fmt: skip
    batch, paid = Batch("swaps", 100_000, seed=0), np.zeros(100_000)
    goes_on = np.ones(len(batch), bool)
    while goes_on.any():
        step = batch.step(batch.random_actions())
        paid += step.rewards[:, 0] * goes_on
        goes_on &= ~step.terminated
    found = exploit("swaps", "random", exact=True)
    assert found.values[0] == pytest.approx(paid.mean(), abs=0.06)
    assert found.warning is None
    situations = equilibrium("swaps", iterations=1).strategy.situation
    assert situations.str.contains("own hand gains .S .S and loses .S").any()


class Signal(t.State):
    secret = t.number(0, 1, per_seat=True, seen_by="owner")
    said = t.number(0, 1, per_seat=True)


def roll(game):
    game.secret[0] = t.random_below(game, 2)
    while game.rerolls and t.random_below(game, 3):
        game.secret[0] = t.random_below(game, 2)


def say(game, move):
    game.said[game.to_move] = move
    game.to_move = t.GAME_OVER if game.to_move else 1


@pytest.fixture
def signal():
    register_game(
        "signal", state=Signal, moves=["no", "yes"], set_up=roll, legal=lambda game, move: True,
        play=say, returns=lambda game, seat: int(game.said[1] == game.secret[0]), payoff="shared",
        options=[t.Option("rerolls", False, ""), t.Option("target", 5, "", 0, 9)],
    )  # fmt: skip
    return "signal"


def test_partners_agree_on_a_signal(signal, cli):
    solved = cli("equilibrium", signal, "--rule", "target=3", "--json").json()
    assert solved["values"] == pytest.approx([1, 1], abs=0.01)
    assert "partners may gain" in exploit(signal, "first", exact=True, games=2).warning


def test_a_long_loop_of_draws_is_refused(signal):
    with pytest.raises(CardEnvsError, match="draw again and again"):
        equilibrium(signal, rerolls=True)
