"""Everything that decides a training run, apart from its game, opponent and seed."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from card_agents.networks.network import MAX_WIDTH
from card_envs import CardEnvsError
from card_envs.errors import number, one_of, quoted, typed_whole_number

MAX_STEPS, MAX_ROLLOUT_STEPS = 10**12, 2**21


def _setting(default: float, low: float, high: float, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high), "meaning": meaning})


@dataclass(frozen=True)
class Settings:
    steps: int = _setting(
        2_000_000, 1, MAX_STEPS, "The learner's unforced decisions, rounded up to whole rollouts."
    )
    minutes: float = _setting(0.0, 0, 10**6, "If above 0, the run also ends after this long.")
    games: int = _setting(1024, 2, 65_536, "Games played at once. One step of all is a minibatch.")
    rollout: int = _setting(16, 1, 1024, "Steps of each game between updates.")
    epochs: int = _setting(1, 1, 100, "Passes over each rollout.")
    learning_rate: float = _setting(3e-3, 0, 1, "Adam's step size at the start.")
    final_learning_rate: float = _setting(1e-4, 0, 1, "And at the end; it changes linearly.")
    entropy: float = _setting(0.02, 0, 10, "The entropy bonus at the start.")
    final_entropy: float = _setting(0.005, 0, 10, "And at the end; it changes linearly.")
    gae_lambda: float = _setting(0.9, 0, 1, "GAE's lambda.")
    gamma: float = _setting(1.0, 0, 1, "The discount, for each of a seat's own decisions.")
    dense_reward: float = _setting(0.0, 0, 100, "The weight of changes in the lead, as rewards.")
    clip_range: float = _setting(0.2, 0.001, 10, "PPO's clipping range.")
    value_weight: float = _setting(0.5, 0, 100, "The weight of the value loss.")
    width: int = _setting(64, 1, MAX_WIDTH, "Units in the layers that read the position.")
    move_width: int = _setting(32, 1, MAX_WIDTH, "Units in the layers that score each move.")
    snapshots: int = _setting(8, 0, 256, "The most snapshots in a league.")
    snapshot_every: int = _setting(8, 1, 10**6, "Rollouts between a league's snapshots.")
    threads: int = _setting(1, 1, 256, "Threads for the games, the opponents and the network.")
    encoding_version: int = _setting(1, 1, 1000, 'The version of the "moves" encoding.')
    muon: float = _setting(2.5, 0, 100, "Muon's step over Adam's. At 0, Adam moves every weight.")
    weight_decay: float = _setting(0.02, 0, 1, "Muon's, as a share of its step.")
    sample: float = _setting(0.5, 0.01, 1, "About this share of decisions reaches an update.")
    league: float = _setting(0.0, 0, 1, "In self-play, the share of games against the league.")
    sparring: float = _setting(0.9, 0, 0.99, "The most games, as a share, that are spent sparring.")
    imitation_steps: int = _setting(500_000, 1, 10**8, "Recorded decisions that `imitate` learns.")
    imitation_rate: float = _setting(3e-3, 0, 1, "Its first step size, which falls linearly to 0.")
    exploration: float = _setting(0.0, 0, 10, "The weight of KL(uniform, policy), in the loss.")
    magnet: float = _setting(0.0, 0, 10, "The weight of KL(policy, a slowly moving copy of it).")
    exploitability: int = _setting(0, 0, 1, "If 1, the curve is the policy's exact exploitability.")

    def updated(self, values: Mapping[str, object]) -> "Settings":
        """These settings with a user's values, which may be text."""
        settings = dataclasses.replace(self, **read_settings(values))
        if settings.games * settings.rollout > MAX_ROLLOUT_STEPS:
            raise CardEnvsError(f"games times rollout must be at most {MAX_ROLLOUT_STEPS:,}")
        return settings


# Self-play runs for longer, so it starts from a larger network, and looks further ahead.
FOR_SELF_PLAY = Settings(
    steps=15_000_000, rollout=32, final_learning_rate=2e-5, entropy=0.015, final_entropy=0.002,
    gae_lambda=0.95, width=128, move_width=48, sample=0.35,
)  # fmt: skip
# A user's game may turn on bluffing, where plain self-play circles round the equilibrium.
FOR_UNKNOWN_GAMES = {
    "entropy": 0.02, "final_entropy": 0.02, "exploration": 0.028, "magnet": 0.5, "sample": 0.5,
    "learning_rate": 6e-3, "final_learning_rate": 1e-5,
}  # fmt: skip
# Large steps would first undo what a trained network knows.
FOR_INIT = {"learning_rate": 5e-4, "final_learning_rate": 2e-5, "entropy": 0.01}
# A reply to a user's network starts from that network, and may have much to unlearn.
FOR_RESPONSE: dict[str, Any] = {"learning_rate": Settings.learning_rate, "entropy": 0.1}


def read_settings(values: object) -> dict[str, Any]:
    """A user's values under their settings' own names."""
    if not isinstance(values, Mapping):
        raise CardEnvsError(f"settings must map names to values, not {quoted(values)}")
    fields = {field.name: field for field in dataclasses.fields(Settings)}
    read: dict[str, Any] = {}
    for given, value in values.items():
        field = fields[one_of("training setting", given, fields)]
        if field.name in read:
            raise CardEnvsError(f"the training setting {field.name!r} is given twice")
        kind = typed_whole_number if field.type is int else number
        read[field.name] = kind(field.name, value, *field.metadata["range"])
    return read
