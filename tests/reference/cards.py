"""Cards as names, and what both games share. Nothing here comes from the engine."""

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
ORDERED_PILES = {"draw_pile", "deck", "supply"}


def rank(card):
    """1 for an Ace, up to 13 for a King; 0 for a joker."""
    return 0 if card.startswith("joker") else RANKS.index(card[:-1]) + 1


def suit(card):
    return None if card.startswith("joker") else card[-1]


def french_deck(ranks=13):
    return [name + letter for letter in "SHDC" for name in RANKS[:ranks]]


def move_card(card, source, target):
    source.remove(card)
    target.append(card)


def shares(winners, players):
    """Each seat's reward when `winners` share the win."""
    won = (players / len(winners) - 1) / (players - 1)
    return [won if seat in winners else -1 / (players - 1) for seat in range(players)]


def canonical(value, key=None):
    """A copy of a position or view, with each list whose order means nothing sorted."""
    if isinstance(value, dict):
        lists = {name: canonical(item, name) for name, item in value.items() if type(item) is list}
        return value | lists
    if not isinstance(value, list):
        return value
    if value and isinstance(value[0], str):
        return list(value) if key in ORDERED_PILES else sorted(value)
    items = [canonical(item) for item in value]
    return sorted(items) if key == "barriers" else items
