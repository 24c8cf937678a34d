"""The games that ship. Their folders are twins, and each registers its game when imported."""

from card_envs.games import survive, supply  # noqa: F401, I001 (they are listed in this order)
