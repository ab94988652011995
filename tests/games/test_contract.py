"""What every game in the registry owes to the learners. A new entry is tested here unasked."""

from types import SimpleNamespace

import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.games.game import NO_FUTURE, OTHER_PLAYER, SAME_PLAYER, GameOptions, random_moves
from connectx.games.registry import GAMES, entry_for
from connectx.training.runs.curves import MEASURES
from connectx.training.runs.planning import fresh_run

COUNT, TURNS = 3, 60


@pytest.fixture(params=[*(entry.name for entry in GAMES), "FrozenLake-v1"])
def entry(request):
    return entry_for(request.param)


@pytest.fixture
def game(entry):
    try:
        return entry.make(GameOptions(entry.name))
    except ConnectXError as error:
        if "extra; in the checkout" not in str(error):
            raise
        pytest.skip(str(error))


def random_play(game, seed):
    """Each turn's states, legal moves and step."""
    rng = np.random.default_rng(seed)
    with game.start(COUNT, rng) as environment:
        for _ in range(TURNS):
            states, legal = environment.states().copy(), environment.legal_moves()
            step = environment.step(random_moves(legal, rng))
            yield states, legal, step
            environment.restart(step.ended)


def test_steps_have_the_promised_form(game):
    for states, legal, step in random_play(game, 0):
        features = game.features(states)
        assert features.shape == (COUNT, *game.input_shape)
        assert features.dtype == (np.uint8 if game.has_pixels else np.float32)
        assert (legal.shape, legal.dtype) == ((COUNT, game.actions), bool)
        assert legal.any(axis=1).all()
        assert (step.rewards.shape, step.ended.dtype) == ((COUNT, 2), bool)
        assert np.isfinite(step.rewards).all()
        assert set(step.signs) <= {SAME_PLAYER, NO_FUTURE, OTHER_PLAYER}


def test_a_seed_decides_the_games(game):
    one, again, other = ([s.tobytes() for s, *_ in random_play(game, seed)] for seed in (0, 0, 1))
    assert one == again != other


def test_keeping_some_games_leaves_them_as_they_were(game):
    rng, kept = np.random.default_rng(0), np.array([True, False, True])
    with game.start(COUNT, rng) as environment:
        environment.step(random_moves(environment.legal_moves(), rng))
        states = environment.states().copy()
        environment.keep(kept)
        assert np.array_equal(environment.states(), states[kept])
        assert environment.points().shape == (2,)


def test_states_have_keys_of_their_own_or_a_table_is_refused(game):
    states = np.concatenate([states for states, *_ in random_play(game, 0)])
    try:
        keys = game.features(states) @ game.key_places()
    except ConnectXError as refusal:
        assert "; try " in str(refusal)  # noqa: PT017
    else:
        assert len(set(keys)) == len({state.tobytes() for state in states})


def test_it_can_be_pictured_and_assessed(game, network, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("connectx.games.adapter.GLIMPSE_MOVES", 5)
    with game.for_scoring().start(1, np.random.default_rng(0), filmed=True) as environment:
        picture = environment.picture()
    assert (picture.dtype, picture.shape[2:]) == (np.uint8, (3,))
    learned = SimpleNamespace(
        scores=lambda s: np.zeros((len(s), game.actions)), network=lambda: network
    )
    assert game.assessor()(learned).keys() & MEASURES.keys()


def test_its_presets_are_settings_that_its_learners_have(entry):
    for presets in entry.presets:
        for learner in presets:
            settings = fresh_run(None, learner, {"game": entry.nickname or entry.name}).settings
            assert settings.game == entry.name
            assert presets[learner].keys() <= vars(settings).keys()
