"""Survive! in plain words: its rules, what to do now, and what just happened."""

from collections.abc import Sequence

from card_envs.engine.notation import RANK_NAMES
from card_envs.engine.options import Options
from card_envs.engine.reading import Position
from card_envs.games.survive.view import points
from card_envs.rendering.phrases import capitalised, counted, listed

_SPECIAL_RULES = {
    "one_card_per_turn": "Your turn ends after one card, or one pair where pairs are needed.",
    "pair_to_change": (
        "Changing the common pool takes two cards: the greater goes there, and you must then keep "
        "a supported card of lower rank."
    ),
    "one_per_suit": "The common pool may not show two cards of one suit.",
    "cover_same_suit": "A common card may only be covered by a card of its own suit.",
}
_FIRST_MOVES = {
    "keep": "keep a card",
    "common": "put a card in the common pool",
    "discard": "discard a card",
}


def rules_text(rules: Options) -> dict[str, str]:
    """A paragraph under each heading."""
    sections = {
        "Goal": (
            "Have the most points in your own pool when the cards run out. An Ace is 1, numbers "
            "count at face value, a Jack is 11 and a Queen 12. Equal totals share the win."
        ),
        "The deck": (
            f"{rules['players']} players share the ranks A to "
            f"{RANK_NAMES[rules['ranks'] - 1]} in four suits. Hands and the draw pile are hidden."
        ),
        "Support": (
            f"The common pool has {counted(rules['common_places'], 'place')}. A card is supported "
            "while the common pool shows a higher card of its suit. When a turn ends, every "
            "unsupported card in every own pool is discarded."
        ),
        "Your turn": (
            f"You start with {counted(rules['hand_size'], 'card')}, and draw one each turn while "
            "the pile lasts. Either discard a card, which ends the turn, or play one or more cards "
            "and then end it. Your hand is not refilled."
        ),
        "Playing a card": (
            "Keep it in your own pool, if it is supported; or put it in the common pool, in an "
            "empty place or over a card, which is then discarded."
        ),
    }
    if special := [words for option, words in _SPECIAL_RULES.items() if rules[option]]:
        sections["Special rules"] = " ".join(special)
    sections["Reading the table"] = (
        "A green dot marks a card in your hand that is supported, so that you could keep it. The "
        "chart lights every supported rank. A greyed card in a pool is lost unless it is supported "
        "when the turn ends."
    )
    return sections | {"Credit": "Survive! was published by summergrand.com."}


def prompt(view: Position, moves: Sequence[str]) -> str:
    if view["pair_for"]:
        return f"Complete the pair: keep a supported card lower than {view['pair_for']}."
    if view["cards_played"]:
        return "Play another card, or end your turn." if len(moves) > 1 else "End your turn."
    verbs = {move.split()[0] for move in moves}
    *others, last = (words for verb, words in _FIRST_MOVES.items() if verb in verbs)
    return ", or ".join([", ".join(others), last] if others else [last]).capitalize() + "."


def ending(view: Position, names: Sequence[str]) -> str:
    """Why a finished game ended, and the scores."""
    scores = (f"{points(pool)} for {name}" for name, pool in zip(names, view["pools"], strict=True))
    return f"The cards ran out. Points: {', '.join(scores)}."


def toll(before: Position, after: Position, seat: int) -> str:
    """What the others' moves between two views cost a seat."""
    lost = [card for card in before["pools"][seat] if card not in after["pools"][seat]]
    return f"That cost you {counted(points(lost), 'point')}: {listed(lost)}." if lost else ""


def piles(view: Position, names: Sequence[str]) -> dict[str, list[str]]:
    """The public cards that the table does not show face up."""
    return {"Discards": view["discards"]}


def label(view: Position, move: str) -> str:
    match move.split():
        case ["common", card]:
            return f"{card} to an empty place"
        case ["common", card, "over", covered]:
            return f"Cover {covered} with {card}"
        case ["end"]:
            return "End turn"
    return capitalised(move)


def narrate(
    before: Position, move: str, after: Position, names: Sequence[str], listener: int | None = None
) -> str:
    """What everyone at the table saw of a move."""
    mover, pools = before["to_move"], [list(pool) for pool in before["pools"]]
    match move.split():
        case ["keep", card]:
            deed = f"kept {card}"
            pools[mover].append(card)
        case ["common", card]:
            deed = f"put {card} in the common pool"
        case ["common", card, "over", covered]:
            deed = f"covered {covered} with {card}"
        case ["discard", card]:
            deed = f"discarded {card}"
        case _:
            deed = "ended the turn"
    losses = [
        f"{name} lost {listed(lost)}."
        for name, pool, left in zip(names, pools, after["pools"], strict=True)
        if (lost := [card for card in pool if card not in left])
    ]
    skipped = [names[seat] for seat in _skipped(mover, after)]
    skips = [f"{listed(skipped)} had no cards, and missed a turn."] if skipped else []
    return " ".join([f"{names[mover]} {deed}.", *losses, *skips])


def _skipped(mover: int, after: Position) -> list[int]:
    """The seats that the turn has passed over."""
    if after["to_move"] is None or after["cards_played"]:
        return []
    players = len(after["hands"])
    return [(mover + 1 + n) % players for n in range((after["to_move"] - mover - 1) % players)]
