"""What a bad disk or a broken download does to a file."""

import random


def damaged_copies(data, flips=200, cuts=20):
    """Copies with one bit flipped, half of them near the ends where formats keep their structure,
    and copies cut short."""
    draw = random.Random(0)
    for flip in range(flips):
        span = len(data) if flip % 2 else min(len(data), 2000)
        copy = bytearray(data)
        copy[draw.randrange(-span, span)] ^= 1 << draw.randrange(8)
        yield bytes(copy)
    for cut in range(cuts):
        yield data[: (len(data) - 1) * cut // (cuts - 1)]
