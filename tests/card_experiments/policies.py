"""Users' policies, good and bad, for tests to name as "tests.card_experiments.policies:..."."""

import os
import signal
import sys

MODULE = __name__
decisions = 0


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def chatty(observations, masks):
    print("thinking")
    return masks.argmax(axis=1)


def raising(observations, masks):
    raise RuntimeError("out of ideas")


def illegal(observations, masks):
    return masks.argmin(axis=1)


def exiting(observations, masks):
    sys.exit(3)


def crashing(observations, masks):
    os._exit(1)


def counting(observations, masks):
    """Counts its decisions, and kills its process after as many as KILL_AFTER says."""
    global decisions
    decisions += len(masks)
    if decisions > float(os.environ.get("KILL_AFTER", "inf")):
        os.kill(os.getpid(), signal.SIGKILL)
    return masks.argmax(axis=1)
