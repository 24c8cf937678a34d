"""What you run: training, evaluation, analysis, play and benchmarks."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from card_experiments.equilibria.api import equilibrium
    from card_experiments.evaluation import compare, evaluate, report_card
    from card_experiments.evaluation.tournaments import tournament
    from card_experiments.training.api import train
    from card_experiments.training.exploit import exploit
    from card_experiments.training.sweeps import sweep

__all__ = [
    "compare",
    "equilibrium",
    "evaluate",
    "exploit",
    "report_card",
    "sweep",
    "tournament",
    "train",
]

# Each is imported on first use, so that no command pays for the others' libraries.
_HOMES = {
    "equilibrium": "equilibria.api",
    "exploit": "training.exploit",
    "sweep": "training.sweeps",
    "tournament": "evaluation.tournaments",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'evaluation')}"), name)
