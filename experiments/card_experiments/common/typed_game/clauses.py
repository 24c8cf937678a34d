"""A typed game's text, taken apart: its heading, and the clauses of its lines."""

import difflib
import functools
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from card_envs.engine.notation import clean_move
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError, quoted, unknown
from card_envs.registry import Game, find_game
from card_envs.rendering.phrases import counted, listed
from card_envs.ruleset import Ruleset
from card_experiments.common.saved_game import HUMAN
from card_experiments.common.typed_game.sight import format_of, names_cards
from card_experiments.common.typed_moves import abbreviates

DRAW, SEE = "draw", ""  # the labels of cards that are not told by their place
ME = "me", "i", "my", "myself", "you"
_LABELS = {
    **dict.fromkeys(("draw", "get", "draws", "drew", "gets", "got", "receive", "receives"), DRAW),
    **dict.fromkeys(("see", "sees", "saw", "show", "shows", "showed", "turn_up", "new"), SEE),
}
_HEADINGS = {"game": "game", "rules": "rules", "options": "rules", "players": "players"}
_ENDINGS = "s", "es", "d", "ed", "ped"  # as in "keeps" and "scrapped"
_IRREGULAR = {
    "bought": "buy", "broke": "break", "chose": "choose", "drew": "draw", "gave": "give",
    "held": "hold", "kept": "keep", "laid": "lay", "led": "lead", "paid": "pay", "sold": "sell",
    "stole": "steal", "stood": "stand", "stuck": "stick", "threw": "throw", "took": "take",
}  # fmt: skip
_LINKS = "on", "onto", "upon", "top", "of", "for", "with"  # between the cards of one move
NAME_EVERY_CARD = "Every card that was shown must be named"
_LONGEST_LINE, _LONGEST_NAME = 1000, 40
_EXAMPLE = "as in 'players: me, Ann'"


class SlipError(CardEnvsError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, problem

    def __reduce__(self) -> tuple[object, ...]:
        return SlipError, (self.line, self.problem)


@dataclass(frozen=True, eq=False)
class Clause:
    line: int
    seat: int | None  # whose name stands before it
    text: str


@dataclass(frozen=True, eq=False)
class Move(Clause):
    """One that fits nothing is a bare name, which says whose turn it is."""

    fitting: Sequence[str] = ()
    exact: str | None = None
    parts: Sequence["Move"] = ()  # its other reading: a move for each of its cards


@dataclass(frozen=True, eq=False)
class Card(Clause):
    """A card that came into sight."""

    label: str  # DRAW, SEE or a field's name
    card: int


@dataclass(frozen=True, eq=False)
class Value(Clause):
    """Something else that chance or a hidden card decided."""

    label: str
    words: list[str]


@dataclass(frozen=True)
class Heading:
    line: int  # its last
    rules: Ruleset
    names: list[str]  # as they are typed, with "me" for a typist who gives none
    viewer: int

    @property
    def agents(self) -> list[str]:
        return [HUMAN if name.lower() in ME else name for name in self.names]


def parse(text: str) -> tuple[Heading, list[Clause]]:
    lines, given = list(_lines(text)), dict[str, tuple[int, str]]()
    while lines and (found := _heading_line(lines[0][1], "game" in given)):
        (number, _), (key, value) = lines.pop(0), found
        if key in given:
            raise SlipError(number, f"{key!r} was given in line {given[key][0]} already")
        given[key] = number, value
    heading = _heading(given, lines[0][0] if lines else 1)
    reader, clauses = _ClauseReader(heading), list[Clause]()
    for number, line in lines:
        try:
            clauses += reader.line(number, line)
        except CardEnvsError as error:
            raise SlipError(number, str(error)) from None
    return heading, clauses


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, or the number or bullet that a list puts before each."""
    for number, whole in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = whole.partition("#")[0].replace("\ufeff", "").replace("’", "'")
        if len(line := " ".join(line.split())) > _LONGEST_LINE:
            raise SlipError(number, f"it is longer than {_LONGEST_LINE:,} characters")
        if line := re.sub(r"^(\d+[.)]|[-*•]) ", "", line).strip(" ."):
            yield number, line


def _heading_line(line: str, has_game: bool) -> tuple[str, str] | None:
    key, value = (re.split(r" ?[:=] ?| ", line, maxsplit=1) + [""])[:2]  # noqa: RUF005
    if key.lower() in _HEADINGS:
        return _HEADINGS[key.lower()], value
    return None if has_game or ":" in line else ("game", line)


def _heading(given: dict[str, tuple[int, str]], first_line: int) -> Heading:
    if "game" not in given:
        raise SlipError(first_line, "start with the game's name, as in 'game: survive'")
    line, name = given["game"]
    try:
        game = find_game(name)
        format_of(Ruleset(game))
        line, players = given.get("players", (first_line, "me" if game.most_players == 1 else ""))
        names, viewer = _players(players, game)
        if any(option.name == "players" for option in game.options):
            Ruleset(game, {"players": len(names)})
            options: dict[str, object] = {"players": len(names)}
        else:
            needed, options = counted(game.most_players, "player"), {}
            require(len(names) == game.most_players, f"{game.title} has {needed}, not {len(names)}")
        line, typed = given.get("rules", (line, ""))
        rules = Ruleset(game, options | _options(typed, game))
        require(rules.players == len(names), f"{len(names)} players are named, not {rules.players}")
    except CardEnvsError as error:
        raise SlipError(line, str(error)) from None
    return Heading(max(line for line, _ in given.values()), rules, names, viewer)


def _players(text: str, game: Game) -> tuple[list[str], int]:
    require(text, f"first name the players, in the order of their turns, {_EXAMPLE}")
    parts = re.split(r" ?[,;] ?(?:and )?| and | vs\.? ", text)
    names, own = list[str](), list[int]()
    for part in parts if parts[1:] else re.split(r" (?!\()", text):
        name = re.sub(rf"(?i) ?\(({'|'.join(ME)})\)$", "", part)
        own += [len(names)] * (name != part or name.lower() in ME)
        is_name = 0 < len(name) <= _LONGEST_NAME and name.isprintable() and ":" not in name
        require(is_name, f"{quoted(name)} cannot be a name. Name the players, {_EXAMPLE}")
        require(_plain(name) not in map(_plain, names), f"two players are called {name}")
        names.append(name)
        require(len(names) <= game.most_players, f"{game.title} has no seat for {name}")
    require(len(own) == 1, f"mark one player as yourself, {_EXAMPLE} or 'players: Sam (me), Ann'")
    return names, own[0]


def _plain(name: str) -> str:
    """Without its full stops, which elsewhere in a line end a clause."""
    return name.casefold().replace(".", "")


def _options(text: str, game: Game) -> dict[str, object]:
    """Each is a preset, a switch, or an option with its value. Spaces may stand for _."""
    options: dict[str, object] = {}
    for part in re.split(r"[,;]", re.sub(r" ?[=:] ?(\w+)", r"=\1,", text.lower())):
        name, _, value = part.strip().partition("=")
        if found := re.fullmatch(r"(.+) (\d+|true|false|yes|no|on|off)", name):
            name, value = found.groups()
        name = re.sub("[ -]", "_", name)
        if not value and name in game.presets:
            name, value = "preset", name
        require(name not in options, f"{quoted(name)} is given twice")
        if value or name not in ("", "none", "default", "standard"):
            options[name] = value or "true"
    return options


@functools.cache
def _moves_by_word(game: Game) -> dict[str, dict[str, str]]:
    """The moves by their cleaned names: under each of their words, and all of them under ""."""
    found: dict[str, dict[str, str]] = {}
    for name in game.move_names:
        cleaned = clean_move(name) if not game.deck.is_standard else name
        for word in ("", *cleaned.split()):
            found.setdefault(word, {})[cleaned] = name
    return found


def draw_word(game: Game) -> str:
    """The first word for a draw that is not a move of this game."""
    return next(word for word in _LABELS if word not in _moves_by_word(game))


def form_of(move: str, cards: Container[str]) -> str:
    """As in 'common CARD over CARD'."""
    return " ".join("CARD" if word in cards else word for word in move.split())


class _ClauseReader:
    def __init__(self, heading: Heading) -> None:
        self._game, self._names = heading.rules.game, heading.names
        self._seats = dict.fromkeys(ME, heading.viewer)
        self._seats |= {_plain(name): seat for seat, name in enumerate(heading.names)}
        spellings = "|".join(re.escape(name.rstrip(".")) for name in heading.names)
        self._name = re.compile(rf"(?i)(?<!\w)({spellings})\.?(?= ?:|'s )")
        self._moves, deck = _moves_by_word(self._game), self._game.deck
        self._cards = {clean_move(name): card for card, name in enumerate(deck.names)}
        self._verbs = {name.split()[0] for name in self._moves[""]} - set(self._cards)
        self._fields = format_of(heading.rules).schema.fields
        self._labels = {
            word: name
            for name, field in self._fields.items()
            if field.key is not None
            for word in (name, name.removesuffix("s"), field.key or name)
        } | _LABELS
        self._fitting = functools.cache(self._find_fitting)
        self._undealt = set(self._fields)  # before the first move: those with no cards told yet

    def line(self, number: int, line: str) -> Iterator[Clause]:
        seat, last = None, None
        line = self._name.sub(lambda name: name[0].replace(".", ""), line)
        first, _, rest = line.partition(" ")
        if _plain(first) in self._seats and rest and ":" not in line:  # "Ann keeps 4h"
            word = first.lower()
            if not any(known.startswith(word) for known in (*self._verbs, *self._labels)):
                line = f"{_plain(first)}: {rest}"
        for part in re.split(r"[,;]|\. ", self._with_commas(line)):
            while ":" in part:
                head, part = (piece.strip() for piece in part.split(":", 1))
                owner, _, label = re.sub(r"(?i)^(my) ", r"\1's ", head).partition("'s ")
                if head.casefold() in self._seats and not self._is_deal(head, part):
                    seat, last = self._seats[head.casefold()], None
                    yield from [Move(number, seat, head)] * (not part)
                elif label and owner.casefold() in self._seats:
                    seat, part = self._seats[owner.casefold()], f"{label} {part}"
                else:
                    self._check_label(head)
                    part = f"{head} {part}"
            words = clean_move(part).split()
            words = words[words[:1] in (["and"], ["then"]) :]
            words = [word for word in words if word != "and" or word in self._moves]
            clauses: Sequence[Clause]
            is_bare = bool(words) and all(word in self._cards for word in words)
            if is_bare and isinstance(last, Move) and re.fullmatch(r"\S+ \S+", last.text):
                verb, card = last.text.split()  # "keep 3h, 4h"
                words = [verb] * (card in self._cards) + words
            if is_bare and isinstance(last, Card):
                clauses = self._told(number, seat, last.text, last.label, words)  # "draw 2s, 3s"
            else:
                clauses = self._clauses(number, seat, words) if words else []
            yield from clauses
            last = clauses[-1] if clauses else last
            if isinstance(last, Move):
                self._undealt.clear()
            elif isinstance(last, Card):
                self._undealt.discard(last.label)

    def _with_commas(self, line: str) -> str:
        """For each "then", and each "and" that does not continue a list."""

        def comma(found: re.Match[str]) -> str:
            word, following = found[1].lower(), clean_move(found[2])
            is_list = word == "and" and (following in self._cards or following.isdecimal())
            return found[0] if is_list or word in self._moves else ","

        return re.sub(r"(?i) (and then|and|then)(?= ([^ ,;.:]+))", comma, line)

    def _is_deal(self, head: str, rest: str) -> bool:
        """Whether "Hand: 9h 4s" tells of the field, though a player has that name."""
        first = clean_move(rest).partition(" ")[0]
        return self._labels.get(head.lower()) in self._undealt and first in self._cards

    def _check_label(self, head: str) -> None:
        word = head.lower().replace(" ", "_")
        require(word not in _HEADINGS, f"{word!r} belongs at the top, before any cards or moves")
        if word not in self._labels and word not in self._verbs:
            raise unknown("player", head, self._names)

    def _clauses(self, line: int, seat: int | None, words: list[str]) -> Sequence[Clause]:
        text = " ".join(words)
        stems = [words[0].removesuffix(ending) for ending in ("", *_ENDINGS)]
        stems.append(_IRREGULAR.get(words[0], ""))
        words = [next((stem for stem in stems if stem in self._verbs), words[0]), *words[1:]]
        if "_".join(words[:2]) in self._labels and words[1:]:
            words = ["_".join(words[:2]), *words[2:]]
        is_draw = self._labels.get(words[0]) == DRAW and words[0] not in self._verbs
        if not is_draw and any(not word.strip("?") for word in words):
            raise self._unnamed(text, words[0])
        count = len(words)
        while count and words[count - 1] in self._cards:
            count -= 1
        head, cards = words[:count], words[count:]

        def move(*words: str) -> Move | None:
            fitting, exact = self._fitting(words)
            return Move(line, seat, " ".join(words), fitting, exact) if fitting else None

        if words[0] in self._verbs or words[0] not in self._labels:
            each = [found for card in cards if (found := move(*head, card))]
            each = each if len(each) == len(cards) else []  # "play 2s 3s 4s"
            if whole := move(*words):
                return [replace(whole, parts=each) if each[1:] else whole]
            if each:
                return each
            unlinked = [word for word in words if word not in _LINKS or word in self._moves]
            if unlinked and (whole := move(*unlinked)):  # "common 9h on 4s"
                return [replace(whole, text=text)]
            if cards and head and (first := move(*head)) and first.exact:  # "hit 5h"
                return [first, *self._told(line, seat, text, SEE, cards)]
        is_garbled = words[0] in self._verbs and any(word in self._cards for word in head)
        if words[0] not in self._labels or is_garbled:
            raise self._unknown(text, words)
        label, rest = self._labels[words[0]], words[1:]
        if label in self._fields and (
            not names_cards(self._fields[label]) or (not cards and "".join(rest).isdecimal())
        ):
            return [Value(line, seat, text, label, rest)]
        is_unseen = label == DRAW and " ".join(rest).strip("? ") in ("", "a card")
        require(rest or is_unseen, f"name the cards after {quoted(text)}")
        return [] if is_unseen else self._told(line, seat, text, label, rest)

    def _told(
        self, line: int, seat: int | None, text: str, label: str, words: list[str]
    ) -> list[Card]:
        return [Card(line, seat, text, label, self._card(word)) for word in words]

    def _card(self, word: str) -> int:
        deck = self._game.deck
        is_word = word not in self._cards and (word in self._verbs or word in self._labels)
        require(not is_word, f"put a comma before {word!r}")
        card = self._cards[word] if word in self._cards else deck.read(word)
        require(deck.copies[card], f"{self._game.title} is played without {deck.names[card]}")
        return card

    def _find_fitting(self, words: tuple[str, ...]) -> tuple[list[str], str | None]:
        text = " ".join(words)
        card = next((w for w in words if w in self._cards and self._game.deck.is_standard), "")
        moves = self._moves.get(card, {})
        fitting = [name for cleaned, name in moves.items() if abbreviates(text, cleaned)]
        return fitting, self._moves[""].get(text)

    def _unnamed(self, text: str, verb: str) -> CardEnvsError:
        advice = "If you have forgotten one, end the text before this move"
        if any(name.split()[0] == verb for name in self._game.secret_moves):
            advice = "Leave out the others' secret moves"
        return CardEnvsError(f"{quoted(text)} lacks a card. {NAME_EVERY_CARD}. {advice}")

    def _unknown(self, text: str, words: list[str]) -> CardEnvsError:
        known = [word for word in self._moves if word and word not in self._cards]
        for word in words:
            if word in self._cards or re.fullmatch(r"\d+[^\W\d]|[^\W\d]\d+", word):
                self._card(word)
            elif not any(whole.startswith(word) for whole in known):
                close = difflib.get_close_matches(word, [*known, *self._labels], n=1)
                hint = f"; did you mean {close[0]!r}?" if close else "."
                return CardEnvsError(f"unknown word {quoted(word)}{hint} {self._grammar()}")
        return CardEnvsError(f"{quoted(text)} is not a move. {self._grammar()}")

    def _grammar(self) -> str:
        forms = dict.fromkeys(form_of(name, self._cards) for name in self._moves[""])
        some = [*map(repr, forms)][:12] + ["others"] * (len(forms) > 12)
        return (
            f"The moves are {listed(some)}, with commas between them. Cards that come into sight "
            f"are told as '{draw_word(self._game)} CARD' or 'see CARD'"
        )
