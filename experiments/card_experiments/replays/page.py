"""A replay as one self-contained page."""

import html
import json
from importlib.resources import files
from string import Template

from card_envs.engine.reading import require
from card_experiments.coach.reviews import review
from card_experiments.common.saved_game import SavedGame, fault_notes, seat_names
from card_experiments.replays.commentary import Commentators, shown_review
from card_experiments.replays.pictures import packed_pictures
from card_experiments.replays.story import command_for, ending, sentence, status

MAX_PAGE_MOVES = 5_000


def page(replay: SavedGame, agent: str | None, seed: int, budget: float, table: str = "") -> str:
    """`table` is the address of the game, for a page that the play server shows."""
    moves, names = replay.moves, seat_names(replay.agents)
    require(
        len(moves) <= MAX_PAGE_MOVES,
        f"a page holds at most {MAX_PAGE_MOVES:,} moves, and this replay has {len(moves):,}; "
        "step through it in the terminal",
    )
    tables = list(replay.tables())
    commentators, end = Commentators(replay, agent, seed), tables[-1]
    is_over = end.to_move is None
    patches, forfeits = fault_notes(replay, "random"), fault_notes(replay, "forfeit")
    last_words = ending(end, names) if is_over else "The replay ends here."
    data = {
        "names": names,
        "commentators": commentators.names,
        "moves": [
            {
                "name": move,
                "seat": before.to_move,
                "sentence": f"{patches.get(n, '')} {sentence(before, move, after, names)}".lstrip(),
                "choices": commentators.choices(before, move),
            }
            for n, (before, move, after) in enumerate(zip(tables, moves, tables[1:], strict=False))
        ],
        "is_over": is_over,
        "table": table,
        "ending": forfeits.get(len(moves), f"{status(end, names)} {last_words}"),
        "play_on": command_for(replay.game, "play", "--resume", replay.file or "FILE", "--at"),
        "review": shown_review(review(replay, budget=budget, seed=seed)),
        "pictures": packed_pictures(tables, names),
    }
    players = " v ".join(names) if len(names) == 2 else "a replay"
    return Template(_asset("replay.html")).substitute(
        title=html.escape(f"{replay.rules}: {players}"),
        style=_asset("table.css") + _asset("replay.css"),
        script=_asset("table.js") + _asset("replay.js"),
        # With no "<" in it, nothing in the data can end its script element.
        replay=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
