import json

import pytest

import connectx
from connectx.analysis.position_files import read_positions
from connectx.runtime.rules.board import LADDER
from tests.helpers import after

BOARD = after("4453").to_board()
LINES = "4453 -2\n44\n"
RECORDS = [{"board": BOARD}, {"board": after("44").to_board()}]


def as_uci(moves):
    columns = [["b"] * 6 for _ in range(7)]
    for ply, move in enumerate(moves):
        column = columns[int(move) - 1]
        column[column.index("b")] = "xo"[ply % 2]
    return ",".join(cell for column in columns for cell in column)


def test_a_uci_row_is_not_turned_or_mirrored(project):
    (project / "p").write_text(as_uci("1127"))
    assert [entry.position for entry in read_positions(project / "p", LADDER)] == [after("1127")]


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("44 1\n4453 -2", ["44", "4453"]),
        ("1,2\n4453,-2", ["1", "4453"]),
        ("1,2\n4453 -2", ["1,2", "4453"]),
        ("46554254476341 7", ["46554254476341"]),  # that is its true score
    ],
)
def test_a_number_that_could_be_a_move_is_a_score_where_something_shows_it(project, text, moves):
    (project / "p").write_text(text)
    assert [entry.moves for entry in read_positions(project / "p", LADDER)] == moves


def test_the_python_call_gives_values_scores_and_distances():
    assert connectx.solve().columns == [-1, -1, 0, 1, 0, -1, -1]
    assert connectx.solve(BOARD).value == connectx.solve("4453").value == -1
    assert connectx.solve("111111").columns[0] is None
    win, loss = (
        connectx.solve("3344", exact=True, each_column=False),
        connectx.solve("33445", exact=True),
    )
    assert (win.value, win.score, win.plies_to_end) == (1, 18, 3)
    assert (loss.value, loss.score, loss.plies_to_end) == (-1, -18, 2)
    assert connectx.solve(rows=2, columns=2, inarow=3, exact=True).plies_to_end == 4


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n"),
        "# openings\n\n  4453\t-2  \n\n4,4",
        "44 53\n4 4",
        "4 4 5 3\n4 4",
        "moves\n4453\n44",
        "Moves,Score\n4453,2\n44,1",
        '"moves";"score";\n"4453";"-2";\n;;\n"44";"1";',
        "4453,-2\n44,1",
        f"a1,a2,class\n{as_uci('4453')},loss\n{as_uci('44')},win",
        "\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + "\r\n\r\n".join(json.dumps(record, indent="\t") for record in RECORDS),
        json.dumps(RECORDS, indent=2),
    ],
)
def test_files_read_alike_however_they_were_saved(cli, project, text):
    (project / "my positions").write_bytes(text.encode())
    _, out, _ = cli("solve", "--positions", "my positions", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["value"] for row in rows] == [-1, 1]
    assert all({"moves", "seconds"} <= row.keys() for row in rows)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("408", "position '408': move 2 is '0', not a column from 1 to 7"),
        ("1111111", "move 7 is into column 1, which is full"),
        ("1212121", "the game is finished"),
        ("12121212", "over before move 8"),
        ("4 4", "ambiguous"),
        ("44 53\n4453 -2", "ambiguous"),
        ("4453,2", "ambiguous"),
        (json.dumps({"board": [1] + [0] * 41}), "a stone floats in column 1"),
        (json.dumps({"board": [0] * 40 + [1, 1]}), "2 stones of player 1 and 0 of player 2"),
        (json.dumps({"board": [0] * 41}), "42 cells"),
        (json.dumps({"board": [0] * 41 + [3]}), "0, 1 or 2"),
        (json.dumps({"board": BOARD, "mark": 2}), "player 1 is to move"),
        (json.dumps({"board": BOARD, "move score": [1]}), "7 scores"),
        ('{"board": [0, 0', "not JSON"),
    ],
)
def test_a_bad_position_names_its_file_line_and_cause(refusal, project, line, cause):
    (project / "p.txt").write_text(f"\n\n{line}")
    message = refusal("solve", "--positions", "p.txt")
    assert "p.txt, line 3: " in message
    assert cause in message


def test_limits_are_honoured(refusal, project):
    assert "time limit of 0.05 s" in refusal("solve", "--no-book", "--time-limit", 0.05)
    assert "time limit" in refusal(
        "solve", "10,11", "--rows", 20, "--columns", 20, "--time-limit", 0.05
    )
    assert "from 1 to 32" in refusal("solve", "--rows", 33)
    with (project / "huge").open("wb") as file:
        file.truncate(60_000_000)
    assert "limit of 50 MB" in refusal("solve", "--positions", "huge")
