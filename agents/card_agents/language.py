"""For players that read and write: a table's rules as text, and the move in a free-text reply."""

import functools
import itertools
import re
from collections.abc import Container, Iterator, Mapping, Sequence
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
_MARK = "§"  # stands for whatever announced an answer
_ENDS = frozenset(".;!?\n}<")  # of a sentence, or of an answer in a tag or braces
_STOPS = _ENDS | {*",:(—", _MARK}
_WORD = re.compile(
    rf"(?:(?<!\w)[+-](?=\d))?[^\W_]+(?:'[^\W_]+)?[♠♥♦♣♤♡♢♧]?|[{''.join(sorted(_STOPS))}]"
)
_ENGLISH = frozenset({"as", "As", "ah", "Ah", "ad", "Ad"})  # and not Aces
_ARTICLES = frozenset(
    {"the", "a", "an", "my", "your", "his", "her", "their", "opponent's", "this", "that"}
)
_FILLERS = _ARTICLES | {"card", "slot"}
_DENIALS = frozenset({"not", "cannot", "never", "avoid", "instead", "rather", "than"})
_CONDITIONS = frozenset({"if", "unless", "whether", "when", "suppose", "otherwise"})
_REASONS = frozenset({"because", "since", "as", "so", "(", "—"})
_CONJUNCTIONS = frozenset({"so", "therefore", "and", "but"})
_LONGEST_SENTENCE = 60  # words that are looked at, on each side of a move
# Where a reply says that its answer follows, in prose, JSON, a tag or LaTeX. "A bad move is" and
# "his best move:" do not.
_ANSWER = re.compile(
    r"""(?: (?: ^ | (?<=[^\w\s'-]) | (?<=(?<!\w)['-]) ) [ \t]{0,9}
            (?: (?:so|therefore|thus|I\ think|my|the|final|best|chosen)\ ){0,5}
            (?:move|answer|action|choice|decision) [*_"'\s]* (?: : | = | \bis\b:? )
          | <(?:move|answer|action)> | \\boxed\{ (?:\\text\{)? )
        [*_`"'\s]* (?=( [^\n"}<]{0,200} ))""",
    re.I | re.M | re.X,
)
# Words can reject a move in endless ways, so these list the few in which they choose one.
_LEAD_IN = re.compile(
    r"""((so|therefore|thus|ok|okay|well|now|yes|actually|i\ think|,)\ )*
        (?P<subject> (i|i'll|i'd|i'm|we|we'll|let's|let\ me)\  (
            (will|would|shall|should|must|am|have|going|to|choose|decide|decided|pick|select|play
            |go|with|just|simply|now|:)\ )* )?""",
    re.X,
)
_HARMLESS = re.compile(
    r"((now|here|me|it|please|instead) )*|(is|looks|seems) (good|best|right|correct)( move)? "
)
_DOUBTS = frozenset({"is", "was", "would", "not", "never", "next", "later", "last", "earlier"})
_RETRACTION = re.compile(
    r"(?<![\w'] )\b(wait|actually|however|but|oops|sorry|correction|scratch|no(?= \W))\b"
    r"|\b(instead(?! of)|second thoughts?|reflection|reconsider\w*|changed? my|kidding)\b"
)


def rules_text(table: Table) -> str:
    """The rules of a table's game, under its options, as text for a prompt. It reveals no cards."""
    rules = _rules_of(table)
    game, sides = rules.game, rules.outcome.sides
    sections = dict(game.looks.narration.rules_text(rules))
    if [*sections] == ["Rules"]:  # a declared game has one text for all options
        options = (f"\n- {o.name} is {rules[o.name]}: {o.meaning}" for o in game.options)
        sections["Options"] = "".join(options)
    seats = f"Seats are numbered from 0, and this table has {counted(rules.players, 'player')}."
    if rules.outcome.has_teams:
        teams = (f"seat{'s' * (len(side) > 1)} {listed(map(str, side))}" for side in sides)
        seats += f" The teams are {'; '.join(teams)}."
    sections["Seats"] = seats
    if game.deck.is_standard:
        sections["Names of cards"] = "A move names a card by rank and suit: 7H, 10S, QD or AC."
    parts = (
        f"{name}: {text}" for name, text in sections.items() if text and name not in _NOT_RULES
    )
    return "\n\n".join([f"The rules of {game.title}", *parts]).replace(": \n", ":\n")


def read_move(reply: str, table: Table) -> str:
    """The legal move that a language model's free-text reply chooses.

    If the reply chooses no move, an illegal one or several, this raises an `IllegalMoveError`
    whose message can be sent back to the model.
    """
    game, legal = _rules_of(table).game, table.legal_moves()
    if table.to_move is None:
        raise IllegalMoveError("The game is over.")
    if not isinstance(reply, str):
        raise _refusal(f"The reply must be text, not {quoted(reply)}.", legal)
    text = re.sub(r"<think\w*>.*", "", re.split(r"</think\w*>", reply)[-1], flags=re.S)
    text = text[-LONGEST_REPLY:].replace("’", "'").strip()
    if (exact := game.spelling(text.strip(" .*_`\"'"))) in legal:
        return exact

    view, label = table.view(table.to_move), game.looks.narration.label
    forms = {_form(label(view, move)): move for move in legal} | _forms(game)
    forms |= {_form(move): move for move in legal}
    words = _words(_marked(text, forms, legal))
    mentions = list(_mentions(words, forms))
    if answer := next((m for m in mentions if m.is_marked and m.is_chosen), None):
        mentions = [m for m in mentions if m.is_chosen and m.end >= answer.end]
    # A move of one word that is not even legal is mostly just that word.
    mentions = [m for m in mentions if m.move in legal or " " in m.move or m.is_marked] or mentions
    named = [*dict.fromkeys(mention.move for mention in mentions)]
    if not named:
        raise _refusal("The reply names no move.", legal)
    if len(named) > 1:
        some = listed(named) if len(named) <= 4 else f"{len(named)} moves"
        raise _refusal(f"The reply could mean any of {some}.", legal)
    if named[0] not in legal:
        raise _refusal(f"The move {named[0]} is not legal now.", legal)
    ends = [mention.end for mention in mentions if mention.is_chosen]
    if not ends or _RETRACTION.search(" ".join(words[ends[-1] :])):
        raise _refusal(f"The reply names {named[0]}, but does not clearly choose it.", legal)
    return named[0]


def _rules_of(table: Table) -> Ruleset:
    require(isinstance(table, Table), f"give a Table, not {quoted(table)}")
    return Ruleset.of(table.rules)


def _refusal(problem: str, legal: Sequence[str]) -> IllegalMoveError:
    return IllegalMoveError(
        f'{problem}\nEnd with the line "Move: " and exactly one of: {", ".join(legal)}'
    )


def _marked(text: str, forms: Mapping[Words, str], legal: Sequence[str]) -> str:
    """The text from any closing answer on, with a mark before each answer."""

    def in_full(passage: str) -> str:
        """It may be a whole label, or only a part of a name, such as its card."""
        form = _form(passage)
        if not form or "?" in passage:
            return ""
        if form in forms:
            return forms[form]
        return " or ".join(move for move in legal if {*form} <= {*_form(move)})

    *earlier, last = [line for line in text.replace(_MARK, " ").splitlines() if line.strip()] or [
        ""
    ]
    above = earlier[-1] if earlier else ""
    is_listed = re.match(r"\s*[-*•]\s", last) or re.search(r":\W*$", above[-9:])
    if not (is_listed or _form(above) in forms or _ANSWER.search(above)):
        move = in_full(last) if _form(last) in forms or not earlier else ""
        if move:
            return f"{_MARK} {move}"
    text = "\n".join([*earlier, last])
    if re.match(r"\W*(move|answer)[*_ ]*:", last, re.I):  # final, however bad
        text = last
    starts = [found.start() for found in _ANSWER.finditer(text) if "final" in found[0].lower()]
    text = text[max(starts, default=0) :]
    for answer in reversed([*_ANSWER.finditer(text)]):
        move = "" if _ANSWER.search(answer[1]) else in_full(answer[1])
        rest = f"{move}\n{text[answer.end(1) :]}" if move else text[answer.end() :]
        text = f"{text[: answer.start()]} {_MARK} {rest}"
    return re.sub(r":\s+", ": ", text).replace('",', "\n").replace(" - ", " — ")


class _Mention(NamedTuple):
    move: str
    end: int  # its place among the words
    is_marked: bool
    is_chosen: bool


def _mentions(all_words: Sequence[str], forms: Mapping[Words, str]) -> Iterator[_Mention]:
    """The longest name at each place, unless it is a noun or its clause has denied it."""
    longest = max(map(len, forms))
    places = [place for place, word in enumerate(all_words) if word not in _FILLERS]
    words, start, is_denied = tuple(all_words[place] for place in places), 0, False
    while start < len(words):
        word, sizes = words[start], range(min(longest, len(words) - start), 0, -1)
        size = next((n for n in sizes if words[start : start + n] in forms), 0)
        previous = all_words[places[start] - 1] if places[start] else ""
        is_noun = size == 1 and previous in _ARTICLES
        if size and not (is_denied or is_noun):
            end = start + size
            before = _until(words[max(start - _LONGEST_SENTENCE, 0) : start][::-1], _ENDS)[::-1]
            is_chosen = _is_chosen(before, words[end : end + _LONGEST_SENTENCE], forms)
            move = forms[words[start:end]]
            yield _Mention(move, places[end - 1] + 1, _MARK in before, is_chosen)
        elif not size:
            is_denied = word not in _STOPS and (is_denied or word in _DENIALS or "n't" in word)
        start += size or 1


def _is_chosen(before: Words, after: Words, forms: Mapping[Words, str]) -> bool:
    """Whether the words around a move, from the start of its sentence, plainly choose it."""
    sentence = _until(after, _ENDS)
    claim = _until(sentence, _REASONS)
    is_question = after[len(sentence) :][:1] == ("?",)
    if is_question or _CONDITIONS & {*before, *claim} or {"or", "but"} & {*claim}:
        return False
    before = before[:-1] if before[-2:] == (_MARK, "to") else before
    clause = _until(before[::-1], _STOPS - {":"} | _CONJUNCTIONS)[::-1]
    opener = before[: len(before) - len(clause)][-1:]
    lead, rest = _LEAD_IN.fullmatch(_spaced(clause)), _until(claim, _STOPS | {"and"})
    if lead and lead["subject"]:
        return not _DOUBTS & {*rest}
    opens = opener in [(_MARK,), ("so",), ("therefore",)] or _LEAD_IN.fullmatch(_spaced(before))
    return bool(lead and opens and (rest in forms or _HARMLESS.fullmatch(_spaced(rest))))


def _until(words: Words, stops: Container[str]) -> Words:
    return tuple(itertools.takewhile(lambda word: word not in stops, words))


def _spaced(words: Words) -> str:
    return "".join(f"{word} " for word in words)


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
