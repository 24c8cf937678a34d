from contextlib import closing

from card_experiments.common.workers import finish_chunks, in_order


def map_chunks(function, chunks, **settings):
    def work(numbered):
        return function(numbered[1])

    with closing(finish_chunks(work, enumerate(chunks), **settings)) as finished:
        for outcome in in_order((number, outcome) for (number, _), outcome in finished):
            yield outcome.result()
