"""torch is no dependency, so these run only where it and Stable-Baselines3 are installed."""

import gymnasium
import numpy as np
import pytest

import connectx
from connectx.models.export import game_positions
from connectx.runtime.rules.board import LADDER
from tests.helpers import load_agent

torch, sb3 = pytest.importorskip("torch"), pytest.importorskip("stable_baselines3")

POSITIONS = [one for one in game_positions(LADDER).positions() if len(one.legal_moves()) == 7]
BOARDS = np.array([position.to_board() for position in POSITIONS]).reshape(-1, 1, 6, 7)


def moves_once_packed(model):
    packed = connectx.pack(model, style="network", input="raw")
    agent = load_agent(packed.file.read_text())
    return [agent({"board": one.to_board(), "mark": one.mark}, {}) for one in POSITIONS]


@pytest.mark.parametrize("algorithm", ["DQN", "PPO", "A2C"])
def test_a_policy_plays_as_it_predicts(project, algorithm):
    game = gymnasium.Env()
    game.observation_space = gymnasium.spaces.Box(0, 2, (1, 6, 7), int)
    game.action_space = gymnasium.spaces.Discrete(7)
    model = getattr(sb3, algorithm)("MlpPolicy", game, seed=0)
    assert moves_once_packed(model) == model.predict(BOARDS, deterministic=True)[0].tolist()


def test_a_module_is_packed_for_play_and_left_training(project):
    nn = torch.nn
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(1, 3, 3), nn.Dropout(), nn.Flatten(), nn.Linear(60, 7))
    moves = moves_once_packed(module)
    assert all(part.training for part in module.modules())
    assert moves == module.eval()(torch.tensor(BOARDS).float()).argmax(1).tolist()
