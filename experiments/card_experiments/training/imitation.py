"""Behaviour cloning: learning to make a recording's moves, and to predict its returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from card_agents.networks.torch_networks import ILLEGAL, Unpadded
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.seam import GameArray
from card_experiments.arena.transcripts import GameLogs, transcripts
from card_experiments.common.progress import progress_bar
from card_experiments.training.settings import Settings
from card_experiments.training.update import backpropagate, centring, optimizer_step

MINIBATCH, CENTRED_EVERY = 256, 16
SMOOTHING = 0.02  # every move keeps some chance, so that PPO can still try it
MOST_PASSES_FOR_VALUES = 1  # a game's decisions share one return, which is soon learned by heart


def imitate(
    model: Any,
    recorded: Sequence[GameLogs],
    settings: Settings,
    generator: np.random.Generator,
    *,
    learns_values: bool,
    progress: bool,
) -> None:
    """Passes over the unforced decisions of all seats, `imitation_steps` of them in all."""
    network, optimizer = model.policy.network, model.policy.optimizer
    games, choices, returns = _decisions(recorded, with_history=network.history > 0)
    passes = -(-(settings.imitation_steps + MINIBATCH) // len(games))
    order = np.concatenate([generator.permutation(len(games)) for _ in range(passes)])
    starts, agreement = range(0, settings.imitation_steps, MINIBATCH), 0.0
    model.policy.set_training_mode(True)
    with progress_bar("Imitating" if progress else None, len(starts)) as advance:
        for number, start in enumerate(starts):
            rows = order[start : start + MINIBATCH]
            with centring(model, when=number % CENTRED_EVERY == 0):
                inputs = network.reader.read(games, rows)
                log_probs, values = network(Unpadded.of(inputs, model.device))
            made, earned = (
                torch.as_tensor(c[rows], device=model.device) for c in (choices, returns)
            )
            is_legal = log_probs > ILLEGAL / 2
            losses = -(1 - SMOOTHING) * log_probs.gather(1, made[:, None]).squeeze(1)
            losses -= SMOOTHING * (log_probs * is_legal).sum(1) / is_legal.sum(1)
            if learns_values and start < MOST_PASSES_FOR_VALUES * len(games):
                losses += model.vf_coef * ((values - earned) / network.value_unit).square()
            rate = settings.imitation_rate * (1 - number / len(starts))
            optimizer.param_groups[0]["lr"] = rate
            backpropagate(network, loss := losses.mean())
            optimizer_step(model, loss.item())
            agreed = (log_probs.argmax(1) == made).float().mean().item()
            agreement += (agreed - agreement) / min(number + 1, 20)
            advance(1, f"{number / len(starts):.0%}, makes {agreement:.0%} of the recorded moves")
    model.policy.set_training_mode(False)
    optimizer.state.clear()


def _decisions(
    recorded: Sequence[GameLogs], *, with_history: bool
) -> tuple[GameArray, Array, Array]:
    """A game before each real choice, the place of the move made, and the mover's return."""
    parts, choices, returns = [], [], []
    for transcript in transcripts(recorded):
        before = transcript.before
        if with_history:
            transcript.note_histories()
        rows = before.rows[before.count_moves(before.rows) > 1]
        parts.append(before.take(rows, logged=with_history))
        by_index = before.rules.encoding("moves")
        choices.append(before.in_encoding(by_index, rows, transcript.actions[rows]))
        returns.append(transcript.returns[transcript.games[rows], before.to_move(rows)])
    games = GameArray.joined(parts)
    if not len(games):
        raise CardEnvsError("there is nothing to imitate: every recorded move was forced")
    return games, np.concatenate(choices), np.concatenate(returns).astype(np.float32)
