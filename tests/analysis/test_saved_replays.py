import html
import json
from pathlib import Path

import pytest

from connectx.analysis.episodes import read_episodes, replay_files
from tests.episodes import displayed, iframe_of, notebook_of, played, save
from tests.helpers import kaggle_rules

NAMES = ['Tom&notes "</script>', "Zoë"]
MOVES = [0, 1, 0, 1, 0, 1, 0]


@pytest.fixture(scope="module", params=["new", "old"])
def game(request):
    """Given a renderer in JavaScript, the environment writes the page that it did until 2025."""
    environment = played("1212121", names=NAMES)
    if request.param == "old":
        environment.html_renderer = lambda: "function renderer() {}"
    return environment


SAVED_AS = {
    "page": lambda game: game.render(mode="html"),
    "iframe": iframe_of,
    "exported notebook": lambda game: (
        f'<body><iframe srcdoc="{html.escape(iframe_of(game))}"></iframe>'
    ),
    "displayed": lambda game: notebook_of(displayed(iframe_of(game))),
    "printed": lambda game: notebook_of({"text": game.render(mode="html").splitlines(True)}),
    "cell's value": lambda game: notebook_of(
        {"data": {"text/plain": [repr(game.render(mode="html"))]}}
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_rendered_game_reads_as_it_was_played(game, form, tmp_path):
    (file := tmp_path / "saved").write_text(SAVED_AS[form](game), "utf-8-sig", newline="\r\n")
    (episode,) = read_episodes(file)
    assert (episode.moves, episode.teams, episode.points) == (MOVES, NAMES, [1, 0])


def test_kaggles_own_notebook_of_2020_gives_its_game_and_not_its_empty_board():
    (episode,) = read_episodes(Path(kaggle_rules().__file__).with_suffix(".ipynb"))
    assert episode.moves == [0, 2, 0, 1, 0, 6, 0]


def test_the_legend_names_a_local_games_players(tmp_path):
    page = played("44", names=None).render(mode="html", agents=[{"name": "a"}, {"name": "b"}])
    (tmp_path / "game.html").write_text(page)
    assert read_episodes(tmp_path / "game.html")[0].teams == ["a", "b"]


def test_each_game_of_a_notebook_is_reviewed_even_beside_a_damaged_one(cli, project):
    other_game, damaged = played("44"), played("44")
    other_game.specification.name = "tictactoe"
    damaged.steps[-1][1].action = 0
    games = [played("44"), other_game, damaged, played("45")]
    (project / "a.ipynb").write_text(notebook_of(*(displayed(iframe_of(g)) for g in games)))
    status, out, err = cli("review", "a.ipynb", "--json")
    assert [(game["name"], game["moves"]) for game in json.loads(out)["games"]] == [
        ("a.ipynb, game 1", "44"),
        ("a.ipynb, game 3", "45"),
    ]
    assert status == 1
    assert err.startswith("connectx: a.ipynb, game 2: the last board is not the one")


def test_a_folder_is_searched_for_pages_and_notebooks_that_show_games(tmp_path):
    notebook = notebook_of(*[displayed(iframe_of(played("44")))] * 2)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("games.ipynb", ".ipynb_checkpoints/games-checkpoint.ipynb"):
        (tmp_path / name).write_text(notebook)
    (tmp_path / "cut.ipynb").write_text(notebook[:-100])
    (tmp_path / "notes.ipynb").write_text(notebook_of({"text": "hello"}))
    (tmp_path / "notes.html").write_text("<p>café", "latin-1")
    save(tmp_path / "a.json", played("44"))
    names = [file.name for file in replay_files([tmp_path])]
    assert names == ["a.json", "cut.ipynb", "games.ipynb"]
    assert len(read_episodes(tmp_path / "games.ipynb")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n", "is not a Kaggle replay, a saved page or a notebook"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "is not a Kaggle replay, a saved page or a notebook"),
        (b'{"steps": [[{"act', "is cut off or damaged"),
        (b'<script>window.kaggle = {"environment": {"na', "is cut off or damaged"),
        (b'{"cells": 3}', "is cut off or damaged"),
        (b'{"cells": []}', "shows no game of ConnectX"),
        (b"<!doctype html><p>Sign in", "shows no game of ConnectX"),
        ('{"steps": []}'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_other_files_are_refused_for_what_they_are(content, cause, refusal, project):
    (project / "game.json").write_bytes(content)
    assert cause in refusal("review", "game.json")
