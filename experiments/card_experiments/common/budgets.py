"""How long the judge takes by default, apart from it so that `--help` need not load it."""

ADVICE_SECONDS, REVIEW_SECONDS = 1.5, 15.0
