import json
import random

import numpy as np
import pytest

from connectx import assets
from connectx.matches.kaggle_env import replay_of
from connectx.models.defence import DEFENCE_MODEL_FILE, read_defence
from connectx.models.export import check_parity, game_positions
from connectx.models.loading import load_model
from connectx.notation import positions_along
from connectx.oracle import shared_solver
from connectx.rivals.books import any_good_move
from connectx.runtime.defence.forecast import DRAWN, LOST, RIVAL_TO_MOVE, SURE_POINTS, Defence
from connectx.runtime.defence.lookahead import Lookahead
from connectx.runtime.defence.profiles import SEEN_PROFILE
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import NO_LIMIT
from connectx.training.data import scouting
from connectx.training.data.rival_models import with_sightings
from connectx.training.data.sparring import spar
from connectx.training.learners import default_learner
from tests.helpers import RANDOM_AGENT, load_agent, metrics_of, write_agent

TINY = ("--openings", 1, "--jobs", 1, "--reuse", 1, "--batch-size", 128, "--memory", 5000)


def test_the_shipped_defence_matches_its_keras_model(defence):
    model = load_model(assets.DEFENCE / DEFENCE_MODEL_FILE)
    assert check_parity(model, defence.network, game_positions(LADDER)) < 1e-4


def test_lessons_have_the_true_standing_and_points_above_the_sure_ones(defence):
    lessons = spar(defence, 3, [0])
    positions = Batch(LADDER, lessons["mine"], lessons["theirs"]).positions()
    values = np.array([shared_solver(LADDER).value(position) for position in positions])
    for_defender = np.where(lessons["turn"] == RIVAL_TO_MOVE, -values, values)
    assert np.array_equal(lessons["standing"], DRAWN + for_defender)
    gains = lessons["points"].mean(axis=1) - SURE_POINTS[lessons["standing"]]
    assert 0.1 < gains.mean() < 0.9
    assert max(position.ply for position in positions) > 24


def test_a_run_resumes_and_is_packed_with_its_own_defence(cli, project, defence):
    for rounds in (1, 2):
        assert (
            cli("train", "defence", *TINY, "--width", 8, "--rounds", rounds, "--run", "d")[0] == 0
        )
    assert [row["round"] for row in metrics_of(project / "build/runs/d")] == [0, 1]
    assert "its own defence" in cli("pack", "d", "--out", "d.py")[1]
    arrays = load_agent((project / "d.py").read_text()).__globals__["unpack_arrays"]("defence")
    own = read_defence(project / "build/runs/d").network.arrays
    assert all(np.array_equal(arrays[name], own[name]) for name in own)


@pytest.mark.slow
def test_the_default_trains_both_networks_only_when_it_has_the_time(cli, project, defence):
    asked = [{}, {"minutes": 30}, {"minutes": 2}, {"rounds": 9}, {"rows": 5}]
    assert list(map(default_learner, asked)) == ["entry"] * 2 + ["distill"] * 3
    small = ("--width", 8, "--games", 2, "--steps", 2, "--memory", 5000, "--jobs", 1)
    flags = ("entry", *small, "--defence-share", 0.9, "--run", "./e")
    assert cli("train", *flags, "--rounds", 1)[0] == 0
    assert "the shipped defence" in cli("pack", "./e")[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("connectx.training.learners.entry.FIT_TO_PACK", 0.4)
        assert cli("train", *flags, "--rounds", 2)[0] == 0
    own, shipped = read_defence(project / "e").network.arrays, defence.network.arrays
    assert 2 < sum(not np.array_equal(own[name], shipped[name]) for name in shipped) < len(shipped)


def game_with_a_slip(seed, slip_ply):
    """The first player keeps its win until that ply, and there gives it up if it can."""
    rng, position, moves, solver = random.Random(seed), Position(LADDER), [], shared_solver(LADDER)
    while position.ply <= slip_ply and not position.is_over:
        options = position.sensible_moves()
        move = rng.choice(options) if position.ply % 2 else any_good_move(position, rng)
        if position.ply == slip_ply:
            move = max(options, key=lambda option: solver.value(position.play(option)))
        moves.append(move)
        position = position.play(move)
    return moves


def save_games(folder, games):
    folder.mkdir()
    for number, moves in enumerate(games):
        replay = replay_of(LADDER, [f"rival {number % 2}", "us"], moves, None)
        (folder / f"{number}.json").write_text(json.dumps(replay))


def test_too_few_episodes_are_said_to_be_and_bad_ones_are_passed_over(cli, project, defence):
    game = game_with_a_slip(0, 4)
    save_games(project / "games", [game] * 5)
    (project / "games/cut.json").write_text('{"steps": [')
    status, _, err = cli(
        "train", "defence", *TINY, "--rounds", 1, "--episodes", "games", "--run", "./d"
    )
    assert status == 0
    assert "skipped: games/cut.json" in err
    assert "Only 2 game(s)" in err  # one for each rival
    assert np.array_equal(
        read_defence(project / "d").population.weights, defence.population.weights
    )


def test_episodes_teach_at_which_ply_rivals_slip_and_which_line_to_repeat(project, defence):
    games = [game_with_a_slip(seed, 4) for seed in range(60)]
    save_games(project / "games", games)
    with scouting.Workers() as workers:
        population = with_sightings(defence, scouting.scout(project / "games", workers))
    assert population.fallibility[4, SEEN_PROFILE] > 0.9
    assert defence.population.fallibility[4, SEEN_PROFILE] == 0

    taught = Defence(defence.network.plan, {**defence.network.arrays, **population._asdict()})
    position = positions_along(games[0], LADDER)[3]
    tried = {game[3] for game in games if game[:3] == games[0][:3]}
    gains = population.gains_at(Batch.of([position]).children()[0])
    assert set(np.flatnonzero(gains)) == tried
    assert gains.max() > 0.05
    lookahead = Lookahead(taught, shared_solver(LADDER), NO_LIMIT)
    random.seed(0)
    assert {lookahead.choose(position, position.sensible_moves(), LOST) for _ in range(20)} <= tried


def test_an_opponents_file_is_played_and_learned(cli, project):
    flags = ("--opponent", write_agent(project, RANDOM_AGENT), "--rounds", 1, "--run", "./d")
    assert cli("train", "defence", *TINY, *flags)[0] == 0
    population = read_defence(project / "d").population
    assert population.weights[SEEN_PROFILE] > 0
    assert 0 in population.line_keys  # it was seen on the empty board
