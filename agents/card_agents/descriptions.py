"""Each named agent in a sentence, for people who do not read the code."""

from card_envs.registry import find_game

_EVERY_GAME = {
    "first": "Always makes the first legal move.",
    "last": "Always makes the last legal move.",
    "random": "Makes any legal move, like someone who knows only the rules.",
    "expert": "The best scripted bot: many weighted rules of thumb, tuned for the default rules.",
    "ismcts": "Tries each move in games played out on guessed cards, so it adapts to any rules.",
    "ppo": "A neural network that learned by playing itself. It is stronger than any script.",
    "champion": "The strongest agent: ppo's network, with a look-ahead.",
}
_BOTS = {
    "survive": {
        "greedy": "A beginner: plays one card a turn, for the best lead in points.",
        "builder": "Grows and shelters its own pool, and leaves the others alone.",
        "saboteur": "Cuts the leader down whenever it can, and keeps the ceilings low.",
        "dumper": "Plays its whole hand, every turn.",
    },
    "leduc": {"greedy": "Opens with a King, raises with a pair, folds a Jack, and never bluffs."},
    "hearts": {"greedy": "Passes its high cards, ducks every trick that it can, and sheds points."},
    "spades": {"greedy": "Bids its likely tricks, and wins each as cheaply as it can."},
    "hanabi": {
        "greedy": "Plays what is probably playable, hints at what is, and discards the oldest."
    },
    "blackjack": {"greedy": "Plays as the dealer does: hits until it has 17."},
    "supply": {
        "greedy": "A beginner: buys and plays the cards of highest value.",
        "rush": "Buys every diamond, and money only when it is large.",
        "economy": "Builds up money for Queens and Kings, and attacks once it is rich.",
        "turtle": "Hides behind barriers, and heals.",
        "thinner": "Buys few cards, all of them large, and Aces to scrap the small ones.",
    },
}


def describe(name: str, game: str) -> str:
    """What an agent does, whatever its settings. It is empty for a user's own."""
    name = name.partition(":")[0]
    return (
        "" if name in find_game(game).agents else (_EVERY_GAME | _BOTS.get(game, {})).get(name, "")
    )
