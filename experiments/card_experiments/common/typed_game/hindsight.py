"""One guess for a whole game. Each step had its own, which knew nothing of the later steps."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from card_envs.engine.state import States
from card_experiments.common.typed_game.guessing import Guesser, Transition
from card_experiments.common.typed_game.sight import Holdings, is_unordered

_MOST_READINGS = 32  # of which copies of a card came into sight


def in_hindsight(guesser: Guesser, steps: Sequence[Transition]) -> list[tuple[States, int]]:
    """The state before each step, and its action, with the hidden cards of the last step.

    A step that does not fit them keeps its own. That needs a game whose redeal forgets something.
    """
    sight, found = guesser.sight, []
    later = sight.holdings(steps[-1].after) if steps else {}
    for before, action, _, after in reversed(steps):
        held, images = sight.holdings(before), _images(sight.holdings(after), later)
        for renamed, names in itertools.islice(_renamings(held, images), _MOST_READINGS):
            state = sight.with_cards(before, renamed)
            own = guesser.renamed(before, action, names)
            if guesser.is_legal(state, own) and (
                not sight.deck.has_copies
                or after["stream"][0] != before["stream"][0]
                or _sorted(sight.holdings(guesser.run(state, own).after)) == _sorted(later)
            ):
                before, action, held = state, own, renamed
                break
        found.append((before, action))
        later = held
    return found[::-1]


def _sorted(held: Holdings) -> list[list[int]]:
    return [sorted(c) if is_unordered(place) else c for place, c in held.items()]


def _images(old: Holdings, new: Holdings) -> dict[int, list[int]]:
    """What lies in the place of each copy of each card. In a set, a card stays if it can."""
    images: dict[int, list[int]] = {}
    for (place, cards), others in zip(old.items(), new.values(), strict=True):
        if is_unordered(place):
            counts, other_counts = Counter(cards), Counter(others)
            both = list((counts & other_counts).elements())
            cards = [*both, *(counts - other_counts).elements()]
            others = [*both, *(other_counts - counts).elements()]
        for card, other in zip(cards, others, strict=True):
            images.setdefault(card, []).append(other)
    return images


def _renamings(
    held: Holdings, images: dict[int, list[int]]
) -> Iterator[tuple[Holdings, dict[int, int]]]:
    """The cards before a step, renamed as those after it are. One that came into sight stays."""
    counts = Counter(card for cards in held.values() for card in cards)
    gone = counts - Counter({card: len(own) for card, own in images.items()})
    choices = (itertools.combinations(range(counts[card]), n) for card, n in gone.items())
    for choice in itertools.product(*choices):
        queues = {card: images.get(card, []).copy() for card in counts}
        for card, copies in zip(gone, choice, strict=True):
            for copy in copies:
                queues[card].insert(copy, card)
        names = {card: queue[0] for card, queue in queues.items()}
        renamed = {place: [queues[card].pop(0) for card in cards] for place, cards in held.items()}
        if Counter(card for cards in renamed.values() for card in cards) == counts:
            yield renamed, names
