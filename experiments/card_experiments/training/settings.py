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
        2_000_000, 1, MAX_STEPS, "Steps to train for, rounded up to whole rollouts."
    )
    minutes: float = _setting(0.0, 0, 10**6, "A time limit for the run, or 0 for none.")
    games: int = _setting(1024, 2, 65_536, "Parallel games. A minibatch is one step of each.")
    rollout: int = _setting(16, 1, 1024, "Steps of each game between updates.")
    epochs: int = _setting(1, 1, 100, "Passes over each rollout.")
    learning_rate: float = _setting(3e-3, 0, 1, "The learning rate at the start of the run.")
    final_learning_rate: float = _setting(
        1e-4, 0, 1, "The learning rate at the end. The schedule is linear."
    )
    entropy: float = _setting(0.02, 0, 10, "The entropy coefficient at the start of the run.")
    final_entropy: float = _setting(
        0.005, 0, 10, "The entropy coefficient at the end. The schedule is linear."
    )
    gae_lambda: float = _setting(0.9, 0, 1, "GAE's lambda.")
    gamma: float = _setting(
        1.0, 0, 1, "The discount factor, applied once for each of a seat's own decisions."
    )
    dense_reward: float = _setting(
        0.0, 0, 100, "Reward shaping: each change in a seat's lead is paid, times this."
    )
    clip_range: float = _setting(0.2, 0.001, 10, "PPO's clipping range.")
    value_weight: float = _setting(0.5, 0, 100, "The weight of the value loss.")
    width: int = _setting(64, 1, MAX_WIDTH, "Units in the layers that read the position.")
    move_width: int = _setting(32, 1, MAX_WIDTH, "Units in the layers that score each move.")
    snapshots: int = _setting(
        8, 0, 256, "The largest number of the learner's snapshots in a league."
    )
    snapshot_every: int = _setting(8, 1, 10**6, "Rollouts between a league's snapshots.")
    threads: int = _setting(1, 1, 256, "Threads for the games, the opponents and the network.")
    encoding_version: int = _setting(1, 1, 1000, 'The version of the "moves" encoding.')
    muon: float = _setting(
        2.5, 0, 100, "Muon's learning rate, as a multiple of Adam's. At 0, only Adam is used."
    )
    weight_decay: float = _setting(
        0.02, 0, 1, "Decoupled weight decay, as in AdamW, of the matrices that Muon updates."
    )
    sample: float = _setting(
        0.5, 0.01, 1, "The approximate share of a rollout's decisions that an update uses."
    )
    league: float = _setting(0.0, 0, 1, "In self-play, the share of games against the league.")
    sparring: float = _setting(
        0.9,
        0,
        0.99,
        "The largest share of games that are against easier opponents, while the learner nearly "
        "always loses to the real one.",
    )
    imitation_steps: int = _setting(
        500_000, 1, 10**8, "Recorded decisions that `imitate` trains on, counting repeats."
    )
    imitation_rate: float = _setting(
        3e-3, 0, 1, "The learning rate at the start of imitation. It falls linearly to 0."
    )
    exploration: float = _setting(0.0, 0, 10, "The weight of KL(uniform ‖ policy) in the loss.")
    magnet: float = _setting(
        0.0, 0, 10, "The weight of KL(policy ‖ a moving average of the network) in the loss."
    )
    exploitability: int = _setting(
        0, 0, 1, "If 1, the learning curve also has the policy's exact exploitability."
    )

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
# Another game may need a mixed strategy, and plain self-play cycles around such an equilibrium.
FOR_UNKNOWN_GAMES = {
    "entropy": 0.02, "final_entropy": 0.02, "exploration": 0.028, "magnet": 0.5, "sample": 0.5,
    "learning_rate": 6e-3, "final_learning_rate": 1e-5,
}  # fmt: skip
# Large steps would first undo what a trained network knows.
FOR_INIT = {"learning_rate": 5e-4, "final_learning_rate": 2e-5, "entropy": 0.01}
# A best response starts from its target's network, and may have much to unlearn.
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
