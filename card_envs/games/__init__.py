"""The games that ship. Each registers itself when imported, the classics on first use."""

from card_envs.games import survive, supply  # noqa: F401, I001 (they are listed in this order)
