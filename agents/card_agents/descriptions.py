"""Each named agent in a sentence, for people who do not read the code."""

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
    return (_EVERY_GAME | _BOTS.get(game, {})).get(name.partition(":")[0], "")
