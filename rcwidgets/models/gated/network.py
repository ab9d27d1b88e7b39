"""A ReLU network behind one multiplicative gate for each variable."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from rcwidgets.models.gated.training_set import TrainingSet


class GatedNetwork:
    """`gates`, `weights` and `biases` are views of one `vector`, in that order, so a step is a few passes."""

    def __init__(
        self, owner: np.ndarray, n_gates: int, widths: Sequence[int], dtype: type = np.float32
    ) -> None:
        self.owner, self.widths = owner, tuple(widths)
        shapes = [(n_gates,), *pairwise([len(owner), *widths]), *((width,) for width in widths)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        self.vector: np.ndarray = np.zeros(ends[-1], dtype)
        parts = [part.reshape(s) for part, s in zip(np.split(self.vector, ends[:-1]), shapes, strict=True)]
        self.gates, self.weights, self.biases = parts[0], parts[1 : 1 + len(widths)], parts[1 + len(widths) :]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickling the views one by one would cut them from the vector."""
        return type(self), (self.owner, len(self.gates), self.widths, self.vector.dtype.type), self.vector

    def __setstate__(self, vector: np.ndarray) -> None:
        self.vector[:] = vector

    @classmethod
    def random(cls, problem: TrainingSet, hidden: Sequence[int], rng: np.random.Generator) -> Self:
        """Open gates, and outputs close to each response's best constant."""
        network = cls(problem.owner, len(problem.forced), [*hidden, problem.y.shape[1]])
        network.gates[:] = 1
        for weights in network.weights:
            weights[:] = rng.standard_normal(weights.shape) / np.sqrt(max(len(weights), 1))
        network.weights[0] *= 0.5
        network.weights[-1] *= 0.3
        network.biases[0][:] = rng.normal(0, 0.2, hidden[0])
        network.biases[-1][:] = problem.constant_output
        return network

    def blank(self) -> Self:
        return type(self)(self.owner, len(self.gates), self.widths, self.vector.dtype.type)

    def variables(self, wanted: np.ndarray) -> Self:
        """A copy that reads only the variables of a mask."""
        terms = wanted[self.owner]
        part = type(self)((np.cumsum(wanted) - 1)[self.owner[terms]], int(wanted.sum()), self.widths)
        part.gates[:], part.weights[0][:] = self.gates[wanted], self.weights[0][terms]
        part.deeper[:] = self.deeper
        return part

    @property
    def deeper(self) -> np.ndarray:
        """The parameters that belong to no variable."""
        return self.vector[len(self.gates) + self.weights[0].size :]

    def first_layer(self) -> np.ndarray:
        """Gating the weights equals gating the inputs, and costs less."""
        return self.gates[self.owner, None] * self.weights[0]

    def activations(self, entering: np.ndarray) -> list[np.ndarray]:
        """Every layer's values, the output last, from `x @ first_layer()`."""
        layers = [entering + self.biases[0]]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(np.maximum(layers[-1], 0, out=layers[-1]) @ weights)
            layers[-1] += bias
        return layers

    def output(self, x: np.ndarray) -> np.ndarray:
        return self.activations(x @ self.first_layer())[-1]

    def gradient(self, batch: TrainingSet, into: "GatedNetwork") -> None:
        """Backpropagate the batch's mean loss."""
        layers = self.activations(batch.x @ self.first_layer())
        slope = batch.slopes(layers[-1])
        slope /= slope.size
        ones = np.ones(len(slope), slope.dtype)  # a product sums columns several times faster than `sum`
        for depth in range(len(layers) - 1, 0, -1):
            np.matmul(ones, slope, out=into.biases[depth])
            np.matmul(layers[depth - 1].T, slope, out=into.weights[depth])
            slope = slope @ self.weights[depth].T
            slope *= layers[depth - 1] > 0
        np.matmul(ones, slope, out=into.biases[0])
        gated = np.matmul(batch.x.T, slope, out=into.weights[0])
        into.gates[:] = np.bincount(self.owner, np.vecdot(gated, self.weights[0]), len(self.gates))
        gated *= self.gates[self.owner, None]
