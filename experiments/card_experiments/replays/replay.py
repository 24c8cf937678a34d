"""A saved game that can show itself."""

import html

from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.common.saved_game import SavedGame


class Replay(SavedGame):
    __doc__ = SavedGame.__doc__

    def html(self, agent: str | None = None, seed: int = 0, budget: float = REVIEW_SECONDS) -> str:
        """One self-contained page, with a review that takes about `budget` seconds.

        The move probabilities are `agent`'s, or each seat's own.
        """
        from card_experiments.replays.page import page  # only a page needs the agents

        return page(self, agent, seed, budget)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and script apart from the notebook's.
        return (
            '<iframe title="Replay" sandbox="allow-scripts" width="100%" height="780" '
            f'style="border:0" srcdoc="{html.escape(self.html())}"></iframe>'
        )
