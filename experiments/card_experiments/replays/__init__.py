"""Games kept as files, to be stepped through, shown as a page, or played on."""

from card_experiments.replays.replay import Replay

__all__ = ["Replay"]
