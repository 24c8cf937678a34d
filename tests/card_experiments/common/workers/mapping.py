from contextlib import closing

from card_experiments.common.workers import chunks_in_order


def map_chunks(*arguments, **settings):
    with closing(chunks_in_order(*arguments, **settings)) as finished:
        for _, outcome in finished:
            yield outcome.result()
