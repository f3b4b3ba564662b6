"""The iterations of one chain of Hamiltonian Monte Carlo, and their tuning."""

from typing import Any

import numpy as np

from ...numerics.jit import kernel
from .metric import Stretch, stretched

#: The share of the trajectories that should be long enough to turn back.
_TURNS = 0.35
_MOST_STEPS, _DIVERGENCE = 256, 1000.0
STATISTICS = ("diverging", "energy", "step_size", "n_steps", "acceptance_rate", "lp")


@kernel
def advance(
    density: Any,
    table: np.ndarray,
    state: np.ndarray,
    unit: np.ndarray,
    stretch: Stretch,
    tuning: np.ndarray,
    gains: np.ndarray,
    target: float,
    noise: np.ndarray,
    chances: np.ndarray,
    states: np.ndarray,
    statistics: np.ndarray,
) -> None:
    """``state`` is a point, its gradient and its logp. ``tuning`` is the log step and length."""
    n = len(unit)
    trial = np.empty(len(state))
    at = trial.ctypes.data
    for it in range(len(noise)):
        step = np.exp(tuning[0]) * (1 - 0.3 * chances[it, 0])
        planned = int(min(np.exp(tuning[1]) * (0.5 + chances[it, 1]) / step + 1, _MOST_STEPS))
        p, start, error, turned, taken = noise[it], -state[2 * n], np.inf, 0.0, 0
        velocity = stretched(stretch, p)
        for i in range(n):
            start += p[i] * velocity[i] / 2
            trial[i] = state[i]
            p[i] += step / 2 * unit[i] * state[n + i]
        while taken < planned:
            taken += 1
            velocity = stretched(stretch, p)
            for i in range(n):
                trial[i] += step * unit[i] * velocity[i]
            failed = density(n, at, at + 8 * n, at + 16 * n, table.ctypes.data)
            if failed or not -trial[2 * n] - start < _DIVERGENCE:
                break
            kick = step if taken < planned else step / 2
            for i in range(n):
                p[i] += kick * unit[i] * trial[n + i]
            if gains[it] > 0 and not turned:
                onward = 0.0
                for i in range(n):
                    onward += (trial[i] - state[i]) / unit[i] * p[i]
                turned = 1.0 * (onward < 0)
            if taken == planned:
                error = -trial[2 * n] - start
                velocity = stretched(stretch, p)
                for i in range(n):
                    error += p[i] * velocity[i] / 2
        diverged = not error < _DIVERGENCE
        chance = 0.0 if diverged else min(1.0, np.exp(-error))
        accepted = chances[it, 2] < chance
        for i in range(len(state)):
            state[i] = trial[i] if accepted else state[i]
            states[it, i] = state[i]
        tuning[0] += gains[it] * (chance - target)
        tuning[1] += gains[it] * (_TURNS - turned) * (not diverged and planned < _MOST_STEPS)
        row = statistics[it]
        row[0], row[1], row[2] = diverged, start + (error if accepted else 0.0), step
        row[3], row[4], row[5] = taken, chance, state[2 * n]
