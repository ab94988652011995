import hashlib
import json

import pytest

from connectx.analysis.episodes import parse_episode
from connectx.matches.runner import Conditions
from connectx.submission.validation import bank_left
from tests.helpers import RANDOM_AGENT, archive_of, moves_that_seem_to_take, write_agent

SMALL = ("--rows", 4, "--columns", 4, "--inarow", 3, "--games", 4)
LENIENT = ("--min-random", 0, "--min-negamax", 0)


def test_thresholds_decide_and_a_seed_reproduces_the_games(cli, project):
    file = write_agent(project, RANDOM_AGENT)

    def lost_games(*flags):
        status, out, _ = cli("validate", file, *SMALL, "--json", *flags)
        report = json.loads(out)
        assert report["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
        assert report["passed"] == (status == 0)
        replays = [json.loads((project / path).read_text()) for path in report["lost_games"]]
        return status, [parse_episode(replay).moves for replay in replays]

    strict, lenient, other = lost_games(), lost_games(*LENIENT), lost_games(*LENIENT, "--seed", 1)
    assert (strict[0], lenient[0]) == (1, 0)
    assert strict[1] == lenient[1] != other[1]
    matches = json.loads((project / "agent.report.json").read_text())["matches"]
    assert {(m["opponent"], m["seat"], m["numba"]) for m in matches} == {("itself", 1, False)} | {
        (name, seat, numba)
        for name in ("random", "negamax")
        for seat in (1, 2)
        for numba in (True, False)
    }


@pytest.mark.usefixtures("real_workers")
def test_a_forfeit_fails_whatever_the_thresholds_and_is_explained(cli, project):
    file = write_agent(project, "def agent(observation, configuration): return 0")
    status, out, _ = cli("validate", file, *LENIENT)
    assert status == 1
    for part in ("column 0 (from 0), which is full", "  O . . . . . .", "Fix: Play only", "FAILED"):
        assert part in out
    assert "kaggle competitions submit" not in out
    replay = json.loads((project / "agent.lost-1.json").read_text())
    assert replay["statuses"] == ["INVALID", "DONE"]


def test_a_bom_fails_before_any_game(cli, project):
    (project / "bom.py").write_text("def agent(o, c): return 0", encoding="utf-8-sig")
    status, out, _ = cli("validate", "bom.py")
    assert status == 1
    assert "without a byte-order mark" in out


def test_what_only_a_newer_python_loads_is_neither_passed_nor_packed(cli, refusal, project):
    file = write_agent(project, "type Column = int\ndef agent(o, c): return 0")
    (project / "entry.tar.gz").write_bytes(archive_of({"main.py": file.read_text()}))
    for upload in (file, "entry.tar.gz"):
        status, out, _ = cli("validate", upload)
        assert (status, "line 1 would not load on Python 3.11" in out) == (1, True)
    assert "line 1 would not load on Python 3.11" in refusal("pack", file)


def test_an_archive_is_validated_by_the_ladders_packages_and_plays_anywhere(cli, project):
    members = {"main.py": "import loky\nfrom brain import agent", "brain.py": RANDOM_AGENT}
    (file := project / "entry.tar.gz").write_bytes(archive_of(members))
    flags = ("--rows", 1, "--columns", 1, "--games", 2)
    status, out, _ = cli("validate", file, *flags, *LENIENT)
    assert (status, "it imports loky" in out) == (1, True)
    assert cli("validate", file, *flags, *LENIENT, "--also-installed", "a, loky")[0] == 0
    assert json.loads((project / "entry.tar.report.json").read_text())["entry"] == "agent"
    assert json.loads(cli("arena", file, "random", "--games", 2, "--json")[1])["forfeits"] == []


def test_bad_flags_and_files_get_one_line(refusal):
    assert "cannot read missing.py" in refusal("validate", "missing.py")
    assert "--min-random must be a number from 0 to 1" in refusal(
        "validate", "a.py", "--min-random", 90
    )


def test_the_slow_cpu_estimate_charges_only_time_over_the_limit():
    assert bank_left([4, 0.25, 0.5], Conditions(), slowdown=8) == 60 - 30 - 0 - 2


def test_the_thresholds_are_for_play_without_numba(cli, project):
    # On one row of two cells with one in a row, the first player wins whatever it does.
    flags = ("--rows", 1, "--columns", 2, "--inarow", 1, "--games", 4, "--json")
    report = json.loads(cli("validate", write_agent(project, RANDOM_AGENT), *flags)[1])
    games = dict.fromkeys((False, True), 0)
    for match in report["matches"]:
        games[match["numba"]] += match["wins"] + match["draws"] + match["losses"]
    assert games == {False: 1 + 2 * 4, True: 2 * 2}
    assert report["problems"] == ["it scored 50% against random, under the 90% needed"]


@pytest.mark.parametrize(("move", "verdict"), [(0, "it kept to the clock"), (9, "it forfeited")])
def test_a_slow_cpu_is_tried_where_the_estimate_overdraws(cli, project, move, verdict):
    source = f"""
        import signal; {moves_that_seem_to_take(10)}
        pauses = []
        signal.signal(signal.SIGCONT, lambda *_: pauses.append(1))
        def agent(observation, configuration):
            time.sleep(0.15)  # for a pause to fall in
            return {move} if pauses else 0
    """
    flags = ("--rows", 1, "--columns", 1, "--games", 2)
    status, out, _ = cli("validate", write_agent(project, source), *flags, *LENIENT)
    assert status == 0
    assert verdict in out


def test_only_the_games_that_the_last_report_lists_are_deleted(cli, project):
    theirs = [project / name for name in ("agent.lost-1 (keep).json", "agent.lost-1.json")]
    for path in theirs:
        path.write_text("mine")
    file = write_agent(project, "def agent(observation, configuration): return -1")
    assert json.loads(cli("validate", file.name, "--json")[1])["lost_games"] == [
        "agent.lost-2.json"
    ]
    file.write_text("", encoding="utf-8-sig")  # which fails before any game
    cli("validate", file)
    assert [path.read_text() for path in project.glob("*lost*")] == ["mine", "mine"]


def test_a_report_that_cannot_be_saved_is_still_given(cli, project):
    (project / "agent.report.json").mkdir()
    flags = ("--rows", 1, "--columns", 1, "--games", 2, *LENIENT)
    status, out, err = cli("validate", write_agent(project, RANDOM_AGENT), *flags)
    assert (status, "PASSED" in out, "Report:" in out) == (0, True, False)
    assert "cannot write" in err
