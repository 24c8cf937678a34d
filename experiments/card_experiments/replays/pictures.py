"""Every picture of a replay, packed: most marks come back, so each is stored once."""

from collections.abc import Sequence
from typing import Any

from card_envs import Table
from card_envs.drawing import svg
from card_envs.drawing.scene import Mark
from card_envs.drawing.showing import Viewpoint, scene_of, sight_of


def packed_pictures(tables: Sequence[Table], names: Sequence[str]) -> dict[str, Any]:
    """`frames[layout][viewpoint][move]` lists indices into `elements`."""
    viewpoints: list[Viewpoint] = ["all", *range(len(names))]
    sights = {seat: [sight_of(table, seat, names) for table in tables] for seat in viewpoints}
    indices: dict[Mark, int] = {}

    def pack(marks: list[Mark]) -> list[int]:
        return [indices.setdefault(mark, len(indices)) for mark in marks]

    layouts = {"wide": False, "narrow": True}
    frames = {
        layout: {
            seat: [pack(scene_of(sight, narrow).marks) for sight in seen]
            for seat, seen in sights.items()
        }
        for layout, narrow in layouts.items()
    }
    return {
        "frames": frames,
        "elements": [svg.element(mark) for mark in indices],
        "definitions": svg.definitions(indices),
        "opening": {
            layout: svg.opening_tag(scene_of(sights["all"][0], narrow))
            for layout, narrow in layouts.items()
        },
    }
