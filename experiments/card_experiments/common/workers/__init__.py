"""Running a function over chunks of work, on local cores or on Ray."""

from card_experiments.common.workers.dispatch import check_workers, finish_chunks, in_order
from card_experiments.common.workers.pool import WorkerLostError

__all__ = ["WorkerLostError", "check_workers", "finish_chunks", "in_order"]
