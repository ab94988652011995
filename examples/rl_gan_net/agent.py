"""Stage 3: DDPG learns which noise makes the GAN complete a partial cloud.

An episode is one step, so the critic's target is just the reward. DDPG's discount and its target
networks serve only to value a next state, and so drop out.
"""

import keras
import numpy as np
import tensorflow as tf

from .autoencoder import CODE_SIZE, Autoencoder
from .chamfer import chamfer_from
from .clouds import LEAST_MISSING, MOST_MISSING, POINTS, damage, resample
from .gan import GAN, NOISE_SIZE, random_noise
from .networks import BATCH, Tensor, descent, mlp, progress

CHAMFER_WEIGHT, CODE_WEIGHT, DISCRIMINATOR_WEIGHT = 100, 0.1, 0.01
PARTIAL_CLOUDS_A_STEP = 2  # they are made at the start, and met again and again
SCORED_POINTS = 128  # of a partial cloud
EPISODES_A_STEP = 32
WARM_UP = 0.2  # the share of the steps that only explore, and train only the critic
EXPLORATION = 0.3  # the deviation that is added to the actor's actions


class Environment:
    """A state is the code of a partial cloud, and an action is the generator's noise."""

    def __init__(
        self, clouds: np.ndarray, autoencoder: Autoencoder, gan: GAN, rng: np.random.Generator
    ) -> None:
        shares = rng.uniform(LEAST_MISSING, MOST_MISSING, len(clouds))
        damaged = (damage(cloud, share, rng) for cloud, share in zip(clouds, shares, strict=True))
        partial = np.array([resample(cloud, POINTS, rng) for cloud in damaged])
        self.states, self.points = autoencoder.codes_of(partial), partial[:, :SCORED_POINTS]

        def generate(noise: Tensor) -> tuple[Tensor, ...]:
            codes = gan.generator(noise)
            return codes, autoencoder.decode(codes), gan.discriminator(codes)[:, 0]

        self.generate = tf.function(generate, autograph=False)

    def rewards(self, episodes: np.ndarray, actions: np.ndarray) -> np.ndarray:
        codes, completions, scores = map(np.array, self.generate(actions))
        return (
            -CHAMFER_WEIGHT * chamfer_from(self.points[episodes], completions)
            - CODE_WEIGHT * np.square(codes - self.states[episodes]).mean(axis=1)
            + DISCRIMINATOR_WEIGHT * scores
        )


class DDPG:
    def __init__(self) -> None:
        self.actor = mlp(CODE_SIZE, 128, 128, NOISE_SIZE, output="tanh")
        self.critic = mlp(CODE_SIZE + NOISE_SIZE, 128, 128, 128, 1)

    def q(self, states: Tensor, actions: Tensor) -> Tensor:
        return self.critic(tf.concat([states, actions], axis=1))[:, 0]

    def critic_loss(self, states: Tensor, actions: Tensor, rewards: Tensor) -> Tensor:
        return keras.losses.huber(rewards, self.q(states, actions))

    def actor_loss(self, states: Tensor) -> Tensor:
        return -tf.reduce_mean(self.q(states, self.actor(states)))


def train_agent(
    clouds: np.ndarray, autoencoder: Autoencoder, gan: GAN, steps: int, rng: np.random.Generator
) -> keras.Model:
    """Gives the actor."""
    shapes = rng.choice(clouds, PARTIAL_CLOUDS_A_STEP * steps)
    environment, ddpg = Environment(shapes, autoencoder, gan, rng), DDPG()
    states, act = environment.states, tf.function(ddpg.actor, autograph=False)
    improve_critic = descent(ddpg.critic_loss, [ddpg.critic], 2e-3, steps)
    improve_actor = descent(ddpg.actor_loss, [ddpg.actor], 5e-4, steps)

    # The replay buffer has room for every episode, and starts out full of random actions.
    episodes = rng.integers(len(states), size=steps * EPISODES_A_STEP)
    actions, rewards = random_noise(len(episodes), rng), np.zeros(len(episodes), np.float32)
    for step in progress(steps, "agent"):
        new = slice(step * EPISODES_A_STEP, (step + 1) * EPISODES_A_STEP)
        if is_warm := step >= WARM_UP * steps:
            actions[new] = rng.normal(act(states[episodes[new]]), EXPLORATION).clip(-1, 1)
        rewards[new] = environment.rewards(episodes[new], actions[new])
        replayed = rng.integers(new.stop, size=BATCH)
        improve_critic(states[episodes[replayed]], actions[replayed], rewards[replayed])
        if is_warm:
            improve_actor(states[episodes[replayed]])
    return ddpg.actor
