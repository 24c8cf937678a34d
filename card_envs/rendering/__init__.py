"""The one drawing of a table, for any game: a scene, and its SVG, pixel and terminal forms."""
