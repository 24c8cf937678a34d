"""Every picture of a replay, packed: most marks come back, so each is stored once."""

from collections.abc import Sequence
from typing import Any

from card_envs import Table
from card_envs.rendering import svg
from card_envs.rendering.scene import Mark, Scene
from card_envs.rendering.viewpoint import Observer, Viewpoint
from card_envs.seam import viewpoint_of


def packed_pictures(tables: Sequence[Table], names: Sequence[str]) -> dict[str, Any]:
    """`frames[layout][viewpoint][move]` lists indices into `elements`."""
    observers: list[Observer] = ["all", *range(len(names))]
    viewpoints = {
        seat: [viewpoint_of(table, seat, names) for table in tables] for seat in observers
    }
    indices: dict[Mark, int] = {}

    layouts = {"wide": False, "narrow": True}
    tallest = dict.fromkeys(layouts, Scene(0, 0))  # a declared game's table grows with its cards

    def frame(viewpoint: Viewpoint, layout: str) -> list[int]:
        scene = viewpoint.scene(layouts[layout])
        tallest[layout] = max(tallest[layout], scene, key=lambda one: one.height)
        return [indices.setdefault(mark, len(indices)) for mark in scene.marks]

    frames = {
        layout: {seat: [frame(one, layout) for one in seen] for seat, seen in viewpoints.items()}
        for layout in layouts
    }
    return {
        "frames": frames,
        "elements": [svg.element(mark) for mark in indices],
        "definitions": svg.definitions(indices),
        "opening": {layout: svg.opening_tag(scene) for layout, scene in tallest.items()},
    }
