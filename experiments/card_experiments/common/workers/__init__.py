"""Running a function over chunks of work, on local cores or on Ray. Not public interface.

with progress_bar("Playing", games) as advance:
    for tally in map_chunks(functools.partial(play, rules, agents), chunks, workers=2):
        advance(tally.games)
"""

from card_experiments.common.progress import progress_bar
from card_experiments.common.workers.chunks import check_scale, finish_chunks, map_chunks
from card_experiments.common.workers.team import WorkerLostError

__all__ = ["WorkerLostError", "check_scale", "finish_chunks", "map_chunks", "progress_bar"]
