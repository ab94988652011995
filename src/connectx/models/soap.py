"""SOAP (Vyas et al., 2024): Adam, run along the axes in which a kernel's gradients vary apart.

A board's features overlap heavily, since lines share cells. Adam scales each weight by itself, and
so crawls along the directions that tell similar features apart.

Importing this starts Keras.
"""

from typing import Any

import numpy as np

from connectx.models.backend import keras

LONGEST_SIDE = 1024  # finding the axes of a longer one costs more than it gains
STEPS_A_SAMPLE = 4  # of the gradients' covariance
COVARIANCE_MEMORY, VELOCITY_MEMORY = 0.95, 0.99

ops = keras.ops


class Side:
    """The rows or the columns of a kernel, and the orthogonal basis that Adam sees them in."""

    def __init__(self, optimizer: Any, axis: int, length: int) -> None:
        self.axis, self.optimizer = axis, optimizer
        self.basis = optimizer.add_variable((length, length), "identity", name="basis")
        self.covariance = optimizer.add_variable((length, length), name="covariance")

    def turned(self, matrix: Any, basis: Any) -> Any:
        return matrix @ basis if self.axis else ops.transpose(basis) @ matrix

    def observe(self, gradient: Any) -> None:
        known = ops.convert_to_tensor(self.covariance)
        vectors = gradient if self.axis else ops.transpose(gradient)
        updated = ops.cond(
            self.optimizer.iterations % STEPS_A_SAMPLE == 0,
            lambda: COVARIANCE_MEMORY * known + ops.transpose(vectors) @ vectors,
            lambda: known,
        )
        self.optimizer.assign(self.covariance, updated)

    def refresh(self, momentum: Any, velocity: Any) -> None:
        """Turn to the covariance's eigenvectors, and bring Adam's averages along."""
        if not np.isfinite(covariance := self.covariance.numpy()).all():
            return  # the loss reports the divergence
        basis = np.linalg.eigh(covariance)[1]
        turn = ops.convert_to_tensor(self.basis.numpy().T @ basis)
        momentum.assign(self.turned(momentum.value, turn))
        velocity.assign(self.turned(velocity.value, turn * turn))
        self.basis.assign(basis)


class Soap(keras.optimizers.AdamW):  # type: ignore[misc,name-defined]
    """Call `refresh_bases` every few dozen steps. Until the first call it is AdamW."""

    def __init__(self, weight_decay: float) -> None:
        super().__init__(weight_decay=weight_decay, beta_2=VELOCITY_MEMORY)

    def build(self, variables: list[Any]) -> None:
        if self.built:
            return
        super().build(variables)
        self.sides = [
            [
                Side(self, axis, length)
                for axis, length in enumerate(variable.shape)
                if len(variable.shape) == 2 and length <= LONGEST_SIDE
            ]
            for variable in variables
        ]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        gradient = ops.convert_to_tensor(gradient, sparse=False)
        for side in self.sides[index]:
            side.observe(gradient)
        for side in self.sides[index]:
            gradient = side.turned(gradient, side.basis.value)
        step = self.adam_step(gradient, self._momentums[index], self._velocities[index])
        for side in self.sides[index]:
            step = side.turned(step, ops.transpose(side.basis))
        self.assign_sub(variable, ops.cast(learning_rate, step.dtype) * step)

    def adam_step(self, gradient: Any, momentum: Any, velocity: Any) -> Any:
        self.assign_add(momentum, (gradient - momentum) * (1 - self.beta_1))
        self.assign_add(velocity, (ops.square(gradient) - velocity) * (1 - self.beta_2))
        steps = ops.cast(self.iterations + 1, gradient.dtype)
        unbiasing = ops.sqrt(1 - self.beta_2**steps) / (1 - self.beta_1**steps)
        return unbiasing * momentum / (ops.sqrt(velocity) + self.epsilon)

    def refresh_bases(self) -> None:
        for sides, *averages in zip(self.sides, self._momentums, self._velocities, strict=True):
            for side in sides:
                side.refresh(*averages)
