"""For players that read and write: a table's rules as text, and the move in a free-text reply."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from card_envs import IllegalMoveError, Table
from card_envs.engine.notation import RANK_NAMES, clean_move
from card_envs.engine.reading import require
from card_envs.errors import quoted
from card_envs.registry import Game
from card_envs.rendering.phrases import SUIT_WORDS, counted, listed
from card_envs.ruleset import Ruleset

Words = tuple[str, ...]

_NOT_RULES = "Reading the table", "Credit"  # the first is about the picture
LONGEST_REPLY = 20_000  # characters that are read, from the end

_SPELT = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = dict(zip(_SPELT.split(), RANK_NAMES, strict=True))
_SPOKEN_CARD = re.compile(
    rf"\b({'|'.join([*_RANKS, *RANK_NAMES])}) +of +({'|'.join(SUIT_WORDS.values())})\b", re.I
)
_WORD = re.compile(r"(?:(?<!\w)[+-](?=\d))?[^\W_]+(?:'[^\W_]+)?[♠♥♦♣♤♡♢♧]?|[.,;:!?\n]")
_STOPS = frozenset(".,;:!?\n")
_ENGLISH = frozenset({"as", "As", "ah", "Ah", "ad", "Ad"})  # and not Aces
_ARTICLES = frozenset({"the", "a", "an", "my", "your", "their", "this", "that"})
_FILLERS = _ARTICLES | {"card", "slot"}
_DENIALS = frozenset({"not", "cannot", "never", "avoid", "instead", "rather", "than"})
# Where a reply says that its answer follows, in prose, JSON, a tag or LaTeX. "A bad move is" and
# "your last move:" do not.
_ANSWER = re.compile(
    r"""(?: (?: ^ | [^\w\s] | \b(?:my|the|final|best|chosen)\b ) [ \t]*
            \b(?:move|answer|action|choice)\b [*_"'\s]* (?: : | = | \bis\b:? )
          | <(?:move|answer|action)> | \\boxed\{ (?:\\text\{)? )
        [*_`"'\s]* (?=( [^\n"}<]* ))""",
    re.I | re.M | re.X,
)


def rules_text(table: Table) -> str:
    """The rules of a table's game, under its options, in plain words. It tells of no card dealt."""
    rules = _rules_of(table)
    game, sides = rules.game, rules.outcome.sides
    sections = dict(game.looks.narration.rules_text(rules))
    if [*sections] == ["Rules"]:  # a declared game has one text for all options
        options = (f"{o.name} is {rules[o.name]}. {o.meaning}" for o in game.options)
        sections["Options"] = " ".join(options)
    seats = f"Seats are numbered from 0, and this table has {counted(rules.players, 'player')}."
    if rules.outcome.has_teams:
        teams = (f"seat{'s' * (len(side) > 1)} {listed(map(str, side))}" for side in sides)
        seats += f" The teams are {'; '.join(teams)}."
    sections["Seats"] = seats
    if game.deck.is_standard:
        sections["Names of cards"] = "A move names a card by rank and suit: 7H, 10S, QD or AC."
    parts = (f"{name}: {text}" for name, text in sections.items() if name not in _NOT_RULES)
    return "\n\n".join([f"The rules of {game.title}", *(p for p in parts if not p.endswith(": "))])


def read_move(reply: str, table: Table) -> str:
    """The legal move that a reply chooses. It does not guess between several.

    Otherwise it raises an `IllegalMoveError`, whose message is written to be sent back.
    """
    game, legal = _rules_of(table).game, table.legal_moves()
    if table.to_move is None:
        raise IllegalMoveError("The game is over.")
    if not isinstance(reply, str):
        raise _refusal(f"The reply must be text, not {quoted(reply)}.", legal)
    text = re.sub(r"<think\w*>.*", "", re.split(r"</think\w*>", reply)[-1], flags=re.S)
    text = text[-LONGEST_REPLY:].replace("’", "'").strip()
    marked = [found[1] for found in _ANSWER.finditer(text)][-1:]
    if (exact := game.spelling([*marked, text][0].strip(" .*_`\"'"))) in legal:
        return exact

    view, label = table.view(table.to_move), game.looks.narration.label
    forms = {_form(label(view, move)): move for move in legal} | _forms(game)
    forms |= {_form(move): move for move in legal}
    last_line = text.rpartition("\n")[2]
    if _form(last_line) in forms and not re.match(r"\s*[-*•]\s", last_line):  # not of a list
        marked.append(last_line)
    ends_with_answer = re.match(r"\W*(move|answer)\W*:", last_line, re.I)  # final, however bad
    named: list[str] = []
    for passage, is_answer in [*((answer, True) for answer in marked), (text, False)]:
        mentions = list(_mentions(passage, forms))
        if is_answer and mentions and mentions[0].leads:
            mentions = mentions[:1]
        named = [*dict.fromkeys(mention.move for mention in mentions)]
        # A move of one word that is not even legal is mostly just that word.
        named = [move for move in named if move in legal or " " in move] or named
        words = {*_form(passage)}
        if words and not named:  # only a part of a name, such as its card
            named = [move for move in legal if words <= {*_form(move)}]
        if named or (words and ends_with_answer):
            break
    if not named:
        raise _refusal("The reply names no move.", legal)
    if len(named) > 1:
        some = listed(named) if len(named) <= 4 else f"{len(named)} moves"
        raise _refusal(f"The reply could mean any of {some}.", legal)
    if named[0] not in legal:
        raise _refusal(f"The move {named[0]} is not legal now.", legal)
    return named[0]


def _rules_of(table: Table) -> Ruleset:
    require(isinstance(table, Table), f"give a Table, not {quoted(table)}")
    return Ruleset.of(table.rules)


def _refusal(problem: str, legal: Sequence[str]) -> IllegalMoveError:
    return IllegalMoveError(
        f'{problem}\nEnd with the line "Move: " and exactly one of: {", ".join(legal)}'
    )


class _Mention(NamedTuple):
    move: str
    leads: bool  # whether it opens the passage, with no "or" after it


def _mentions(passage: str, forms: Mapping[Words, str]) -> Iterator[_Mention]:
    """The longest name at each place, unless its clause has denied it."""
    all_words, longest = _words(passage), max(map(len, forms))
    places = [place for place, word in enumerate(all_words) if word not in _FILLERS]
    words, start, is_denied = tuple(all_words[place] for place in places), 0, False
    while start < len(words):
        word, sizes = words[start], range(min(longest, len(words) - start), 0, -1)
        size = next((n for n in sizes if words[start : start + n] in forms), 0)
        is_noun = size == 1 and places[start] > 0 and all_words[places[start] - 1] in _ARTICLES
        if size and not (is_denied or is_noun):
            yield _Mention(forms[words[start : start + size]], start == 0 and "or" not in words)
        elif not size:
            is_denied = word not in _STOPS and (is_denied or word in _DENIALS or "n't" in word)
        start += size or 1


@functools.lru_cache(16)
def _forms(game: Game) -> dict[Words, str]:
    """Illegal moves too, lest "common 7H over 3S" be taken for a legal "common 7H"."""
    return {_form(move): move for move in game.move_names}


def _form(name: str) -> Words:
    return tuple(word for word in _words(name) if word not in _FILLERS and word not in _STOPS)


def _words(text: str) -> list[str]:
    """In lower case, but for cards, which are spelt as in moves."""
    text = _SPOKEN_CARD.sub(lambda c: f"{_RANKS.get(c[1].lower(), c[1])}{c[2][0]}".upper(), text)
    return [
        word.lower() if word in _ENGLISH or word in _STOPS else clean_move(word)
        for word in _WORD.findall(text)
    ]
