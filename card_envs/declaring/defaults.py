"""The parts of a `Game` that follow from a declaration."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from card_envs.declaring import kernels
from card_envs.declaring.columns import FieldColumns
from card_envs.declaring.declaration import IDS_PER_WORD, Declared
from card_envs.declaring.guards import guarded_calls
from card_envs.declaring.narration import DeclaredLooks
from card_envs.declaring.positions import HEADING, PositionFormat
from card_envs.declaring.redeal import implement_redeal, knowledge_functions
from card_envs.declaring.views import ViewDealer
from card_envs.engine.plain import PlainRecord
from card_envs.engine.reading import Position
from card_envs.engine.state import record
from card_envs.registry import Game
from card_envs.rendering import any_table
from card_envs.rendering.viewpoint import Looks
from card_envs.ruleset import Ruleset


def default_parts(
    declared: Declared,
    rules: str,
    secret_moves: Sequence[str],
    narrators: Mapping[str, Callable[..., Any]],
    game: Callable[[], Game],
) -> dict[str, Any]:
    """Implement the engine's hooks, and return the fields of `Game`, which `game` will give."""
    schema, calls = declared.schema, guarded_calls(declared, declared.state, declared.state)
    kernels.implement_rules(declared, calls)
    implement_redeal(declared.name, schema, declared.state, calls)
    cards, *moves = kernels.implement_encodings(declared, calls)

    hides_cards = any(f.holds_cards and not f.is_public for f in schema.fields.values())
    form = PositionFormat(schema, is_dealt_whole=hides_cards and "redeal" not in calls)

    def state_at(position: Position) -> Any:
        """The game as a user's functions get it in plain Python."""
        states = Ruleset(game(), position.get("rules")).blank_states(1)
        form.read(record(states, 0), {k: v for k, v in position.items() if k not in HEADING})
        return PlainRecord(states)

    looks = DeclaredLooks(rules, form, declared.moves, state_at, narrators)
    return {
        "state": declared.state,
        "deck": schema.deck,
        "declared": declared,
        "files": declared.files,
        "move_names": declared.moves.names,
        "secret_moves": declared.moves.heard(secret_moves),
        "encodings": lambda given: (
            replace(cards, blocks=given.get("players", cards.blocks)),
            *moves,
        ),
        "write_position": form.write,
        "read_position": form.read,
        "deal_view": ViewDealer(form, state_at, knowledge_functions(calls)).deal_view,
        "looks": Looks(
            looks.view, looks, any_table.scene, any_table.text, looks.clicks, looks.outline
        ),
        "columns": FieldColumns(schema, declared.legal_words, IDS_PER_WORD),
    }
