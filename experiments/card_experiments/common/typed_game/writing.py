"""A replay as one of its seats would have typed it."""

import itertools
import re

from card_envs import Table
from card_envs.engine.reading import require
from card_envs.engine.state import States
from card_envs.errors import CardEnvsError, whole_number
from card_envs.ruleset import Ruleset
from card_envs.seam import games_of
from card_experiments.common.saved_game import SavedGame, seat_names
from card_experiments.common.typed_game.clauses import DRAW, ME, SEE, Card, Value
from card_experiments.common.typed_game.guessing import (
    Guesser,
    Outlook,
    Told,
    Transition,
    UnsettledError,
)
from card_experiments.common.typed_game.sight import Sight, is_unordered
from card_experiments.common.typed_game.slips import label_of, unsettled_place

Said = tuple[int | None, str]  # a clause, and the seat in whose line it must stand


def as_text(game: SavedGame, seat: int) -> str:
    """The text that `read_game` takes, with only what this seat saw."""
    rules = Ruleset.of(game.rules)
    seat = whole_number("seat", seat, 0, rules.players - 1)
    require(game.viewer in (None, seat), f"only seat {game.viewer}'s view of this game is known")
    names = _names(game, seat)
    changes = [f"{k}={str(v).lower()}" for k, v in rules.changed().items() if k != "players"]
    lines = [f"game: {game.game}", *[f"rules: {', '.join(changes)}"] * bool(changes)]
    lines.append(f"players: {', '.join(names)}")

    guesser, tables = Guesser(Sight(rules, seat)), list(game.tables())
    start = _state(tables[0])
    said = _news(guesser, guesser.deal(), Transition(start, 0, [], start))
    heading = list(itertools.takewhile(lambda clause: clause[0] in (None, seat), said))
    lines += [text.replace(" ", ": ", 1) for _, text in heading]
    said = said[len(heading) :]
    for (table, after), move in zip(itertools.pairwise(tables), game.moves, strict=True):
        step = Transition(_state(table), table.action_id(move), [], _state(after))
        heard = guesser.heard(step.before, move)
        outlook = guesser.outlook(step.before, heard)
        assert outlook is not None, "the true cards allow the move"
        said += [(table.to_move, heard)] * (heard == move)
        said += _news(guesser, outlook, step)
    speaker = None
    for owner, text in said:
        if owner in (None, speaker):
            lines[-1] += f", {text}"
        else:
            lines.append(f"{names[owner]}: {text}")
            speaker = owner
    if (mover := tables[-1].to_move) not in (None, seat):
        lines.append(f"{names[mover]}:")
    return "\n".join(lines) + "\n"


def _state(table: Table) -> States:
    return games_of(table).states


def _names(game: SavedGame, seat: int) -> list[str]:
    names = [re.sub(r"[\W_]+", " ", name).strip() for name in seat_names(game.agents)]
    is_plain = all(name and name.lower() not in ME and " and " not in name for name in names)
    if not is_plain or len({name.casefold() for name in names}) < len(names):
        names = [f"seat {number}" for number in range(len(names))]
    return [ME[0] if number == seat else name for number, name in enumerate(names)]


def _news(guesser: Guesser, outlook: Outlook, step: Transition) -> list[Said]:
    """The clauses without which the step could not be read."""
    sight, said, gains = guesser.sight, list[Said](), outlook.gains(step)
    for (owner, _), group in itertools.groupby(gains, lambda gain: (gain[0].owner, gain[0].name)):
        [place, *_], cards = zip(*group, strict=True)
        label, names = label_of(sight, place, outlook.is_deal), sight.deck.named(cards)
        names = sight.deck.in_shown_order(names) if is_unordered(place) else names
        said.append((None if label == "see" else owner, f"{label} {' '.join(names)}"))
    seen = [Card(0, p.owner, "", SEE if p.owner is None else DRAW, card) for p, card in gains]
    told = Told(seen, next_seat=int(step.after["to_move"][0]))
    while True:
        try:
            outlook.settle(told)
            return said
        except UnsettledError as error:
            if (place := unsettled_place(sight, error.steps)) is None:
                raise CardEnvsError(
                    f"this game of {sight.rules} cannot be typed: a move's outcome depends on "
                    "cards that stay hidden"
                ) from None
            words = sight.words(step.after, place.name, place.owner)
            owner = place.owner if place in sight.hidden else None
            told = told._replace(values=[*told.values, Value(0, owner, "", place.name, words)])
            said.append((owner, " ".join([place.key, *words])))
