"""Supply in plain words: its rules, what to do now, and what just happened."""

from collections.abc import Sequence

from card_envs.engine.notation import read_card
from card_envs.engine.options import Options
from card_envs.engine.reading import Position
from card_envs.games.supply.cards import ATTACK
from card_envs.games.supply.view import barrier_name, price, strength
from card_envs.rendering.phrases import capitalised, counted, listed

_PAST = {"discard": "discarded", "play": "played", "scrap": "scrapped"}


def rules_text(rules: Options) -> dict[str, str]:
    """A paragraph under each heading."""
    jack = (
        "look at the opponent's hand and pick a card for them to discard"
        if rules["jack_picks"]
        else "on their next turn the opponent discards a card and plays one fewer"
    )
    hearts = "join your barrier" if rules["merge_barriers"] else "become a new barrier"
    broken = "leave the game" if rules["scrap_barriers"] else "go to their owner's discard pile"
    jokers = " Jokers are special too, and do nothing." if rules["jokers"] else ""
    bonuses = [f"{n} more {kind}" for kind in ("health", "money") if (n := rules[f"bonus_{kind}"])]
    handicap = f" The second player starts with {listed(bonuses)}." if bonuses else ""
    return {
        "Goal": (
            f"Bring the opponent's health from {rules['health']} to zero. If nobody has done so "
            f"after {counted(rules['max_turns'], 'turn')}, the game is drawn.{handicap}"
        ),
        "Cards": (
            "Spades and clubs are money, diamonds attack and hearts defence. A number card is "
            "worth its number, and costs as much."
        ),
        "Special cards": (
            f"Each costs {rules['special_cost']}, and acts when played. "
            f"Ace, worth {rules['ace_value']}: you may scrap a card from your hand. "
            f"Jack, worth {rules['jack_value']}: {jack}. "
            f"Queen, worth {rules['queen_value']}: draw a card and play one more. "
            f"King, worth {rules['king_value']}: gain {rules['king_heal']} health.{jokers}"
        ),
        "Your turn": (
            f"Play {counted(rules['plays'], 'card')} to fill your money and attack pools. Then "
            f"spend, in any order: buy cards from the row of {rules['row_size']} into your discard "
            "pile, and break barriers. Once a turn you may scrap the row for a new one, if it "
            "shows three money cards or three special cards."
        ),
        "Attack": (
            f"Breaking a barrier costs its whole strength in attack, and its cards {broken}. As "
            "soon as the opponent has no barrier, all your attack is taken from their health."
        ),
        "Ending your turn": (
            f"The hearts you played {hearts}. Your other played cards are discarded, unspent pools "
            f"are lost, and you draw up to {rules['hand_size']} cards. Your discard pile is "
            "shuffled into a new deck when you need one."
        ),
        "Reading the table": (
            "A gold price is one that the money pool covers. A shield bears its barrier's "
            "strength. A card is face up in the opponent's hand when you can name it for certain."
        ),
        "Credit": "Supply is by Ross Kelso and Gavin Lamb (2020).",
    }


def prompt(view: Position, moves: Sequence[str]) -> str:
    match view["phase"]:
        case "discard":
            owed = view["players"][view["to_move"]]["jacks"]
            return f"A Jack was played against you: discard {counted(owed, 'card')}."
        case "play":
            return f"Play a card ({counted(view['plays_left'], 'play')} left)."
        case "scrap":
            return "Your Ace lets you scrap a card from your hand, or skip."
        case "pick":
            return "Pick a card from the opponent's hand for them to discard."
    verbs = {move.split()[0] for move in moves}
    offers = {
        "buy": f"buy with your {view['money']} money",
        "break": f"break a barrier with your {view['attack']} attack",
        "scrap": "scrap the row",
    }
    if open_to := [words for verb, words in offers.items() if verb in verbs]:
        return f"You may {', '.join(open_to)}, or end your turn."
    return "There is nothing that you can buy or break: end your turn."


def ending(view: Position, names: Sequence[str]) -> str:
    """Why a finished game ended, and the scores."""
    healths = [player["health"] for player in view["players"]]
    beaten = [name for name, health in zip(names, healths, strict=True) if health <= 0]
    limit = counted(view["rules"]["max_turns"], "turn")
    reason = f"{beaten[0]} ran out of health" if beaten else f"Nobody had won after {limit}"
    scores = (f"{health:,} for {name}" for name, health in zip(names, healths, strict=True))
    return f"{reason}. Health: {', '.join(scores)}."


def toll(before: Position, after: Position, seat: int) -> str:
    """What the opponent's moves between two views cost a seat."""
    was, now = before["players"][seat], after["players"][seat]
    damage = was["health"] - now["health"]
    broken = [cards for cards in was["barriers"] if cards not in now["barriers"]]
    costs = [
        *[f"{damage} health"] * (damage > 0),
        *(f"a barrier of {strength(before, cards)}" for cards in broken),
        *(f"the {card} in your hand" for card in was["hand"] if card not in now["hand"]),
        *[counted(now["jacks"], "discard")] * (now["jacks"] > was["jacks"]),
    ]
    return f"That cost you {listed(costs)}." if costs else ""


def piles(view: Position, names: Sequence[str]) -> dict[str, list[str]]:
    """The public cards that the table does not show face up."""
    found = {}
    for name, player in zip(names, view["players"], strict=True):
        where = "Deck or hidden hand" if None in player["hand"] else "Deck"
        found[f"{where}, in any order ({name})"] = player["unseen"]
        found[f"Discard pile ({name})"] = player["discard"]
    return found | {"Scrap": view["scrap"]}


def label(view: Position, move: str) -> str:
    match move.split():
        case ["buy", card]:
            return f"Buy {card} for {price(view, card)}"
        case ["break", card]:
            return f"Break {card} for {_strength_of_named(view, card)}"
        case ["scrap", "row"]:
            return "Scrap the row"
        case ["end"]:
            return "End turn"
    return capitalised(move)


def narrate(
    before: Position, move: str, after: Position, names: Sequence[str], listener: int | None = None
) -> str:
    """What everyone at the table saw of a move."""
    mover = before["to_move"]
    match move.split():
        case ["buy", card]:
            deed = f"bought {card} for {price(before, card)}"
        case ["break", card]:
            deed = f"broke the barrier {card} for {_strength_of_named(before, card)}"
        case ["pick", card]:
            deed = f"picked {card} to be discarded"
        case ["scrap", "row"]:
            deed = "scrapped the row"
        case [verb, card]:
            deed = f"{_PAST[verb]} {card}"
        case ["skip"]:
            deed = "scrapped nothing"
        case _:
            deed = "ended the turn"
    return f"{names[mover]} {listed([deed, *_effects(before, after)])}.{_damage(before, after)}"


def _damage(before: Position, after: Position) -> str:
    """The attack pool strikes after the turn's last play, which may be of any card."""
    rival = 1 - before["to_move"]
    damage = before["players"][rival]["health"] - after["players"][rival]["health"]
    if not damage:
        return ""
    cards = [card for card in after["played"] if ATTACK >> read_card(card) & 1]
    attack = "The rest of the attack" if before["phase"] == "spend" else "The attack"
    return f" {attack}{f' from {listed(cards)}' if cards else ''} dealt {damage} damage."


def _effects(before: Position, after: Position) -> list[str]:
    mover = before["to_move"]
    was, now = before["players"], after["players"]
    effects = []
    if healed := now[mover]["health"] - was[mover]["health"]:
        effects.append(f"gained {healed} health")
    for cards in now[mover]["barriers"]:
        if cards not in was[mover]["barriers"]:
            effects.append(f"raised a barrier of {strength(after, cards)}")
    return effects


def _strength_of_named(view: Position, name: str) -> int:
    barriers = view["players"][1 - view["to_move"]]["barriers"]
    return next(strength(view, cards) for cards in barriers if barrier_name(cards) == name)
