import functools
import json

import numpy as np
import pytest

from connectx.analysis.exam import built_in_exam
from connectx.games.connectx import ConnectX
from connectx.games.game import Step
from connectx.games.rollouts import Turn, play_out
from connectx.models.backend import keras
from connectx.models.store import read_network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.training.learners.dqn import DQN, DQNSettings
from connectx.training.learners.reinforce import Reinforce, ReinforceSettings, movers_returns
from tests.helpers import RANDOM_AGENT, load_agent, metrics_of, minimax_scores, sign, write_agent

SMALL_BOARD = ("--rows", 4, "--columns", 4, "--inarow", 3)
QUICK = {
    "reinforce": ("--width", 64, "--steps", 30),
    "dqn": ("--width", 64, "--steps", 240, "--warm-up", 1000, "--learning-rate", 0.005),
    "alphazero": ("--width", 64, "--games", 150, "--batch-size", 128, "--simulations", 12),
}
TINY = {
    "reinforce": ("--width", 4, "--steps", 1, "--games", 2),
    "dqn": ("--width", 4, "--steps", 2, "--burst", 2, "--games", 8, "--warm-up", 0),
    "alphazero": ("--width", 4, "--games", 1, "--simulations", 3, "--jobs", 1),
}


@pytest.mark.parametrize("learner", QUICK)
def test_self_play_learns_and_the_packed_file_plays_alike(cli, project, learner):
    status, *_ = cli("train", learner, *SMALL_BOARD, *QUICK[learner], "--rounds", 6, "--run", "./r")
    last = metrics_of(project / "r")[-1]
    assert status == 0
    assert last["wins_random"] > 0.9
    # Random play makes 0.77. REINFORCE learns only the positions that its own play reaches.
    assert last["good_moves"] > (0.85 if learner == "reinforce" else 0.95)
    assert {"loss", "reward", "wins_negamax"} <= last.keys()

    assert cli("pack", "./r", "--style", "network", "--out", "a.py")[0] == 0
    network, position = read_network(project / "r"), Position(board_shape(4, 4, 3)).play(0)
    observation = {"board": position.to_board(), "mark": 2}
    move = load_agent((project / "a.py").read_text())(observation, position.shape._asdict())
    assert move == network.move_scores(Batch.of([position])).argmax()


@pytest.mark.slow
def test_the_table_never_gives_away_the_value_and_validates(cli, project):
    assert cli("train", "tabular", *SMALL_BOARD, "--rounds", 20, "--run", "./t")[0] == 0
    assert cli("pack", "./t", "--style", "network", "--out", "t.py")[0] == 0
    agent, shape = load_agent((project / "t.py").read_text()), board_shape(4, 4, 3)

    @functools.cache
    def check_every_line(position, our_turn):
        moves = [] if position.is_over else position.legal_moves()
        if moves and our_turn:
            moves = [agent({"board": position.to_board(), "mark": position.mark}, shape._asdict())]
            scores = minimax_scores(position)
            assert sign(scores[moves[0]]) == sign(max(scores.values())), position.to_board()
        return 1 + sum(check_every_line(position.play(move), not our_turn) for move in moves)

    assert check_every_line(Position(shape), True) + check_every_line(Position(shape), False) > 200
    assert cli("validate", "t.py", *SMALL_BOARD, "--games", 2, "--min-random", 0.5)[0] == 0


@pytest.mark.parametrize("learner", TINY)
@pytest.mark.slow
def test_a_board_too_large_for_a_word_trains_and_resumes(cli, project, learner):
    flags = ("--rows", 16, "--columns", 4, "--inarow", 3, *TINY[learner], "--run", "./r")
    for rounds in (1, 2):
        assert cli("train", learner, *flags, "--rounds", rounds)[0] == 0
    assert [row["round"] for row in metrics_of(project / "r")] == [0, 1]
    assert read_network(project / "r").shape == board_shape(16, 4, 3)


@pytest.mark.parametrize(
    ("preset", "first", "second"), [("patient", 53, -47), ("hasty", 47, -53), ("wary", 17, -103)]
)
def test_reinforce_keeps_each_players_rewards_apart(preset, first, second):
    moves = iter([0, 1, 0, 1, 0, 1, 0])  # the first player wins with its fourth stone
    with ConnectX(LADDER, ReinforceSettings(rewards=preset).payoff).start(1, None) as environment:
        turns = list(play_out(environment, lambda *_: np.array([next(moves)])))
    assert movers_returns(turns, discount=1)[:2].tolist() == [first, second]
    assert ReinforceSettings(rewards=preset, win_reward=0).payoff.win == 0


def one_player_turns(*steps):
    """Each step is its reward, whether it has a future, and whether it ends the episode."""
    states = ConnectX(LADDER).states_of(Batch.of([Position(LADDER)]))
    return [
        Turn(states, [[True] * 7], [0], Step(np.float32([[r, 0]]), np.int8([s]), np.array([e])))
        for r, s, e in steps
    ]


def test_reinforce_without_a_baseline_weighs_moves_by_their_plain_returns():
    turns = one_player_turns((0, 1, False), (10, 0, True))
    for baseline, weights in ((False, [10, 10]), (True, [0, 0])):
        settings = ReinforceSettings(discount=1, baseline=baseline, width=4)
        assert Reinforce(settings, ConnectX(LADDER), None).batch_of(turns)[-1].tolist() == weights


def test_reinforce_values_a_timed_out_state_as_if_play_went_on():
    treadmill = one_player_turns((5, 1, False), (5, 1, True))
    assert movers_returns(treadmill, discount=0.5) == pytest.approx([10, 10])
    assert movers_returns(treadmill, discount=1).tolist() == [10, 5]


@pytest.mark.parametrize(("double", "next_value"), [(True, 0.1), (False, 0.5)])
def test_dqn_targets_are_masked_and_signed(double, next_value):
    shape = board_shape(2, 3, 2)
    dqn = DQN(DQNSettings(*shape.sizes, double=double, games=1, memory=100), ConnectX(shape), None)
    dqn.model = lambda *_, **__: np.float32([[9, 0.3, 0.2]])
    dqn.target = lambda *_, **__: np.float32([[9, 0.1, 0.5]])
    values, legal = np.float32([[0, 0.25, 0]]), np.array([[False, True, True]])
    loss = dqn.loss(values, np.array([1]), np.float32([0.125]), np.float32([-0.9]), None, legal)
    assert float(loss[0]) == pytest.approx((0.125 - 0.9 * next_value - 0.25) ** 2 / 2)


@pytest.mark.parametrize(
    ("learner", "opponent"),
    [("dqn", "agent.py"), ("reinforce", "negamax"), ("alphazero", "shipped")],
)
def test_any_agent_can_be_the_opponent(cli, project, learner, opponent):
    write_agent(project, RANDOM_AGENT)
    flags = ("--opponent", opponent, "--rounds", 2, "--run", "./r", *TINY[learner])
    assert cli("train", learner, *flags)[0] == 0
    rewards = [row["reward"] for row in metrics_of(project / "r") if "reward" in row]
    assert rewards
    assert opponent == "agent.py" or max(rewards) < 0  # an untrained network loses to these


def test_an_opponent_that_forfeits_is_named(refusal, project):
    write_agent(project, "def agent(observation, configuration): return 99")
    assert "agent.py forfeited" in refusal("train", "dqn", "--opponent", "agent.py", *TINY["dqn"])


def test_dropout_batch_norm_and_pooling_train_and_pack(cli, project):
    design = (
        "--architecture",
        "conv",
        "--dropout",
        0.2,
        "--batch-norm",
        "--max-pool",
        "--depth",
        1,
    )
    flags = (*design, *TINY["dqn"], "--optimizer", "rmsprop", "--rounds", 2, "--run", "./r")
    assert cli("train", "dqn", *flags)[0] == 0
    layers = {type(layer): layer for layer in keras.saving.load_model("r/model.keras").layers}
    assert {keras.layers.Dropout, keras.layers.MaxPooling2D} <= layers.keys()
    assert np.any(layers[keras.layers.BatchNormalization].moving_mean.numpy())
    assert json.loads(cli("pack", "./r", "--json")[1])["keras_difference"] < 1e-4


def test_a_users_value_network_gains_a_policy(cli, project):
    dense = [keras.layers.Dense(4, "relu"), keras.layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((6, 7, 2)), keras.layers.Flatten(), *dense])
    model.save("value.keras")
    flags = ("--model", "value.keras", "--input", "planes", "--learning-rate", 1e-6, "--games", 1)
    assert cli("train", "alphazero", *flags, "--rounds", 1, "--run", "./v")[0] == 0
    network, positions = read_network(project / "v"), built_in_exam().positions[:50]
    chances = model.predict(network.encode(positions), verbose=0)[:, 0]
    assert network.evaluate(positions).values == pytest.approx(2 * chances - 1, abs=0.01)
    assert network.evaluate(positions).logits.any()


def preferences(folder):
    logits = read_network(folder).evaluate(built_in_exam().positions[:50]).logits
    return logits - logits[:, :1]


def test_a_run_starts_from_a_users_model_and_another_from_that_run(cli, project):
    layers = [keras.Input((42,)), keras.layers.Dense(8, "relu"), keras.layers.Dense(7, "softmax")]
    model = keras.Sequential(layers)
    model.save("mine.keras")
    frozen = ("--learning-rate", 1e-6, "--rounds", 1)
    start = ("--model", "mine.keras", "--input", "signed", "--run", "./a")
    assert cli("train", "reinforce", *frozen, "--games", 2, *start)[0] == 0
    boards = read_network(project / "a").encode(built_in_exam().positions[:50])
    chances = np.log(model.predict(boards, verbose=0))
    assert preferences(project / "a") == pytest.approx(chances - chances[:, :1], abs=0.01)

    assert (
        cli("train", "alphazero", *frozen, "--games", 1, "--model", "./a", "--run", "./b")[0] == 0
    )
    assert preferences(project / "b") == pytest.approx(preferences(project / "a"), abs=0.01)
    assert read_network(project / "b").has_value

    (project / "mine.keras").unlink()
    assert cli("train", "--run", "./a", "--rounds", 2)[0] == 0
