"""Optional dependencies, and what to say when they are missing."""

import importlib.util

from card_envs import CardEnvsError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib"),
    "analysis": ("jinja2", "matplotlib", "pyarrow"),
    "web": ("fastapi", "uvicorn"),
    "ray": ("ray",),
}


def _missing(extra: str) -> list[str]:
    return [name for name in _MODULES[extra] if importlib.util.find_spec(name) is None]


def has_extra(extra: str) -> bool:
    return not _missing(extra)


def require_extra(extra: str, purpose: str) -> None:
    """Fail with the command to run, unless an extra is installed."""
    if missing := _missing(extra):
        raise CardEnvsError(
            f"{purpose} needs {', '.join(missing)}. "
            f'In your clone of card-envs, run: pip install ".[{extra}]"'
        )
