"""Every picture of a replay, packed: most marks come back, so each is stored once."""

from collections.abc import Sequence
from typing import Any

from card_envs import Table
from card_envs.rendering import svg
from card_envs.rendering.scene import Mark
from card_envs.rendering.viewpoint import Observer
from card_envs.seam import viewpoint_of


def packed_pictures(tables: Sequence[Table], names: Sequence[str]) -> dict[str, Any]:
    """`frames[layout][viewpoint][move]` lists indices into `elements`."""
    observers: list[Observer] = ["all", *range(len(names))]
    viewpoints = {
        seat: [viewpoint_of(table, seat, names) for table in tables] for seat in observers
    }
    indices: dict[Mark, int] = {}

    def pack(marks: list[Mark]) -> list[int]:
        return [indices.setdefault(mark, len(indices)) for mark in marks]

    layouts = {"wide": False, "narrow": True}
    frames = {
        layout: {
            seat: [pack(viewpoint.scene(narrow).marks) for viewpoint in seen]
            for seat, seen in viewpoints.items()
        }
        for layout, narrow in layouts.items()
    }
    return {
        "frames": frames,
        "elements": [svg.element(mark) for mark in indices],
        "definitions": svg.definitions(indices),
        "opening": {
            layout: svg.opening_tag(viewpoints["all"][0].scene(narrow))
            for layout, narrow in layouts.items()
        },
    }
