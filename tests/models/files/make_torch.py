"""Writes small models with both of torch's ONNX exporters, and beside each what torch returns.

    python make_torch.py [MODEL...]

It needs torch, onnxscript and stable-baselines3.
"""

import sys

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn
from torch.nn import functional


class Dueling(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(42, 5), nn.LayerNorm(5), nn.GELU(), nn.Dropout())
        self.more = nn.Sequential(nn.Linear(5, 5), nn.LeakyReLU(), nn.BatchNorm1d(5), nn.PReLU(5))
        self.value, self.advantages = nn.Linear(5, 1), nn.Linear(5, 7)

    def forward(self, board):
        x = self.more(self.body(board.view(board.size(0), -1) / 2))
        advantages = self.advantages(x)
        scores = self.value(x) + advantages - advantages.mean(1, keepdim=True)
        return scores.masked_fill(board[:, 0] != 0, -9)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU())
        self.block = nn.Sequential(
            nn.Conv2d(4, 4, 4, padding="same", groups=2, bias=False), nn.SiLU(), nn.BatchNorm2d(4)
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(4, 8, 1))
        self.policy = nn.Sequential(nn.MaxPool2d(2, ceil_mode=True), nn.Flatten(), nn.Linear(48, 7))
        self.value = nn.Sequential(nn.AvgPool2d(3, 3, 1), nn.Flatten(), nn.Linear(24, 1), nn.Tanh())

    def forward(self, board):
        x = self.stem(board)
        scale, shift = self.gate(x).chunk(2, dim=1)
        x = functional.relu(x + self.block(x) * scale.sigmoid() + shift)
        return functional.log_softmax(self.policy(x), dim=1), self.value(x).squeeze(-1)


class Convolutions(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 40)
        self.layers = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten())

    def forward(self, observation):
        return self.layers(observation)


class Deterministic(nn.Module):
    """As in Stable-Baselines3's own guide to exporting."""

    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


def policy_of(algorithm, space, **options):
    game = gymnasium.Env()
    game.observation_space, game.action_space = space, gymnasium.spaces.Discrete(7)
    return algorithm("MlpPolicy", game, policy_kwargs={"net_arch": [4], **options}).policy


def dqn():
    policy = policy_of(sb3.DQN, gymnasium.spaces.Box(0, 2, (6, 7), np.float32))
    return policy, (6, 7), lambda x: [policy.q_net(x)]


def ppo(space=None, **options):
    policy = policy_of(sb3.PPO, space or gymnasium.spaces.Box(0, 2, (42,)), **options)

    def scores(x):
        return [policy.get_distribution(x).distribution.probs, policy.predict_values(x)]

    return Deterministic(policy), policy.observation_space.shape, scores


def course():
    """The network of Kaggle's course."""
    return ppo(gymnasium.spaces.Box(0, 2, (1, 6, 7), int), features_extractor_class=Convolutions)


def dueling():
    return (model := Dueling()), (6, 7), lambda x: [model(x)]


def residual():
    return (model := Residual()), (2, 6, 7), model


def write(make):
    torch.manual_seed(0)
    model, size, scores = make()
    for name, weight in model.eval().state_dict().items():
        if weight.is_floating_point():
            weight.uniform_(-0.5, 0.5).add_("running_var" in name)
    inputs = torch.randint(0, 3, (4, *size)).to(torch.int64 if make is course else torch.float32)
    np.savez_compressed(f"{make.__name__}.npz", inputs.float(), *scores(inputs))
    batch = {"input_names": ["board"], "dynamic_axes": {"board": {0: "batch"}}}
    torch.onnx.export(model, (inputs[:1],), f"{make.__name__}.script.onnx", dynamo=False, **batch)
    program = torch.onnx.export(model, (inputs[: 4 if make is residual else 1],), dynamo=True)
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces
    program.save(f"{make.__name__}.dynamo.onnx", external_data=make is residual)


if __name__ == "__main__":
    torch.distributions.Distribution.set_default_validate_args(False)  # dynamo cannot trace them
    with torch.no_grad():
        for name in sys.argv[1:] or ("dueling", "residual", "dqn", "ppo", "course"):
            write(globals()[name])
