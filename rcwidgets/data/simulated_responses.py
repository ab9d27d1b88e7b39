"""Simulated tables with several responses, and the inputs that each truly needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class PlantedResponses:
    frame: pd.DataFrame
    needs: dict[str, list[str]]
    """Each response's true inputs."""

    @property
    def useful(self) -> set[str]:
        return set().union(*self.needs.values())


def friedman(
    n_rows: int = 5000, n_noise: int = 90, mean: float = 0.5, sd: float = 0.29, seed: int = 0
) -> PlantedResponses:
    """Two responses 10 sin(π a b) + 20 (c - ½)² + 10 d + 5 e + N(0, 1), each with five inputs of its own."""
    rng = np.random.default_rng(seed)
    frame = _named(rng.normal(mean, sd, (n_rows, 10 + n_noise)), "x")
    shuffled = rng.permutation(frame.columns).tolist()
    needs = {"y1": shuffled[:5], "y2": shuffled[5:10]}
    for response, names in needs.items():
        a, b, c, d, e = frame[names].to_numpy().T
        signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
        frame[response] = signal + rng.standard_normal(n_rows)
    return PlantedResponses(frame, needs)


def many_responses(
    n_rows: int = 6000, n_inputs: int = 150, n_responses: int = 50, seed: int = 0
) -> PlantedResponses:
    """Binary responses, with 3% to 50% positive, that draw on a shared fifth of the inputs.

    Each has three linear effects, a bend and a product, on inputs of unequal popularity. The last response
    also needs an input that no other uses. A further fifth of the inputs are noisy copies of the shared ones,
    and the rest are noise. Every third response lacks 30% of its labels.
    """
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n_rows, n_inputs))
    n_shared = max(n_inputs // 5, 6)
    shared, copies, (lone, *_) = np.split(rng.permutation(n_inputs), [n_shared, 2 * n_shared])
    x[:, copies] = 0.8 * x[:, shared] + 0.6 * x[:, copies]
    inputs = _named(x, "x")
    popularity = 1 / np.arange(2, n_shared + 2)
    labels, used = np.empty((n_rows, n_responses)), []
    for j in range(n_responses):
        own = rng.choice(shared, 6, replace=False, p=popularity / popularity.sum())
        terms = np.column_stack([x[:, own[:3]], 1.5 * np.abs(x[:, own[3]]), x[:, own[4]] * x[:, own[5]]])
        latent = terms @ (rng.uniform(0.5, 1.2, 5) * rng.choice([-1, 1], 5)) + rng.logistic(size=n_rows)
        if j == n_responses - 1:
            latent, own = latent + 1.5 * x[:, lone], np.append(own, lone)
        labels[:, j] = latent > np.quantile(latent, 1 - np.exp(rng.uniform(np.log(0.03), np.log(0.5))))
        if j % 3 == 2:
            labels[rng.random(n_rows) < 0.3, j] = np.nan
        used.append(inputs.columns[own].tolist())
    responses = _named(labels, "y")
    return PlantedResponses(
        pd.concat([inputs, responses], axis=1), dict(zip(responses.columns, used, strict=True))
    )


def _named(values: np.ndarray, letter: str) -> pd.DataFrame:
    digits = len(str(values.shape[1]))
    return pd.DataFrame(values, columns=[f"{letter}{j + 1:0{digits}}" for j in range(values.shape[1])])
