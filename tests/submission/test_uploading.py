"""The real `kaggle` client, against a loopback server."""

import json
import os
from dataclasses import asdict

import pytest

from connectx.matches.kaggle_env import make_environment
from connectx.runtime.rules.board import LADDER
from connectx.submission import kaggle_command, uploading
from connectx.submission.records import Packing, Report, sha256_of, write_beside
from connectx.submission.validation import ValidationSettings
from support.fake_kaggle import DATE, HANG_UP, KEY, FakeKaggle
from tests.helpers import RANDOM_AGENT, archive_of, needs_x86_linux, write_agent


@pytest.fixture(autouse=True)
def kaggle(project, tmp_path, monkeypatch):
    with FakeKaggle().serving() as server:
        for name in os.environ.keys() - {"PATH"}:
            monkeypatch.delenv(name)
        for name, value in server.environment(tmp_path).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(uploading, "FIRST_POLL_SECONDS", 0.01)
        yield server
    assert "CONNECT" not in server.calls
    assert not any(KEY.encode() in file.read_bytes() for file in project.rglob("*.*"))


@pytest.fixture
def file(project):
    """An agent with a record of having passed validation."""
    path = write_agent(project, RANDOM_AGENT)
    write_beside(path, Report(sha256_of(path.read_bytes()), asdict(ValidationSettings()), True))
    return path


def test_an_upload_is_sent_once_recorded_and_listed(cli, refusal, kaggle, file, project):
    message = "--wait; $(echo) 'quoted'"
    status, out, _ = cli("submit", file, f"--message={message}")
    assert status == 0
    assert "Uploads left today: 2" in out
    assert "600.0" in out
    assert "does not name a solver" in out
    assert kaggle.uploaded == file.read_bytes()
    assert kaggle.entries[0]["description"].startswith(message)
    (upload,) = uploading.past_uploads()
    assert (upload.ref, upload.status, upload.sha256) == (
        100,
        "COMPLETE",
        sha256_of(kaggle.uploaded),
    )

    assert "was uploaded as 100" in refusal("submit", file)
    file.write_text("edited since")
    (entry,) = json.loads(cli("status", "--json")[1])["entries"]
    assert (entry["ref"], entry["score"]) == (100, "600.0")
    assert (project / entry["file"]).read_bytes() == kaggle.uploaded
    assert (
        project / "submissions/episodes/100/episode-7-replay.json"
    ).read_text() == '{"steps": []}'
    assert "Fetched 0 new" in cli("status")[1]
    assert kaggle.calls.count("CreateSubmission") == 1


def test_an_archive_is_sent_as_one(cli, kaggle, project):
    (file := project / "entry.tgz").write_bytes(source := archive_of({"main.py": RANDOM_AGENT}))
    write_beside(file, Report(sha256_of(source), asdict(ValidationSettings()), True))
    names, usual = [], kaggle.replies["StartSubmissionUpload"]
    kaggle.replies["StartSubmissionUpload"] = lambda call: names.append(call["fileName"]) or usual
    assert cli("submit", file, "--wait", 0)[0] == 0
    assert (names, kaggle.uploaded) == (["submission.tar.gz"], source)
    assert uploading.past_uploads()[0].copy.read_bytes() == source


def test_the_default_message_names_the_run(file):
    source, run = file.read_bytes(), {"run": "wide-dqn", "run_folder": "/runs/wide-dqn"}
    write_beside(file, Packing(sha256_of(source), "m", "network", [6, 7, 4], 1, None, None, **run))
    upload = uploading.plan_upload(file, source, "", again=False)
    assert upload.message == f"agent.py from wide-dqn [{upload.folder}]"
    assert upload.run_folder == "/runs/wide-dqn"


def test_a_dry_run_only_asks_for_the_quota(cli, kaggle, file):
    assert cli("submit", file, "--dry-run")[0] == 0
    assert kaggle.calls == ["GetSubmissionLimits"]
    assert uploading.past_uploads() == []


def test_an_edited_file_is_validated_again_and_not_sent_if_it_fails(refusal, kaggle, file):
    file.write_text("def agent(observation, configuration): return None")
    assert "did not pass validation" in refusal("submit", file)
    assert kaggle.calls == []


@pytest.mark.parametrize(
    ("call", "reply", "cause"),
    [
        ("GetSubmissionLimits", {"numToday": 2, "numTotal": 2}, "uploads are spent"),
        ("GetSubmissionLimits", HANG_UP, "network failed"),
        ("GetSubmissionLimits", 401, "kaggle auth login"),
        ("StartSubmissionUpload", 403, "accept the rules"),
        ("Upload", 500, "could not be sent"),
    ],
)
def test_a_sure_failure_is_explained_and_may_be_tried_again(
    cli, refusal, kaggle, file, call, reply, cause
):
    usual, kaggle.replies[call] = kaggle.replies[call], reply
    assert cause in refusal("submit", file)
    assert "CreateSubmission" not in kaggle.calls
    kaggle.replies[call] = usual
    assert cli("submit", file, "--dry-run")[0] == 0


def test_missing_credentials_say_how_to_log_in(refusal, file, monkeypatch):
    monkeypatch.delenv("KAGGLE_KEY")
    assert "kaggle auth login" in refusal("submit", file)


@pytest.mark.parametrize(
    "reply",
    [{}, HANG_UP, 500, {"code": 503, "message": "403 shards are down"}, {"message": "Success"}],
    ids=["empty", "cut off", "server error", "server error with status 200", "no number"],
)
def test_an_uncertain_upload_is_not_retried_and_status_finds_it(cli, refusal, kaggle, file, reply):
    kaggle.replies["CreateSubmission"] = lambda request: kaggle.create(request) and reply
    assert "may have gone through" in refusal("submit", file)
    assert "may have been uploaded already" in refusal("submit", file)
    assert kaggle.calls.count("CreateSubmission") == 1
    cli("status", "--episodes", 0)
    assert uploading.past_uploads()[0].ref == 100


def test_it_waits_through_a_hiccup_and_fetches_the_log_of_a_failure(cli, kaggle, file, project):
    failed = {"ref": 100, "status": "ERROR", "errorDescription": "Failed.\nError: 2"}
    answers = iter([500, {"ref": 100, "status": "PENDING"}, failed])
    kaggle.replies["GetSubmission"] = lambda _: next(answers)
    status, out, _ = cli("submit", file)
    assert status == 1
    assert "Failed.\nError: 2" in out
    logs = list(project.glob("submissions/uploads/*/episode-7-agent-*-logs.json"))
    assert ["Traceback" in log.read_text() for log in logs] == [True, True]


def test_status_copes_with_empty_and_paged_lists(cli, kaggle, file):
    assert cli("status")[1] == "No entries yet.\n"
    cli("submit", file, "--wait", 0)
    newer = [{"ref": 1000 + number, "status": "COMPLETE"} for number in range(200)]
    kaggle.replies["ListSubmissions"] = {"submissions": newer, "nextPageToken": "more"}
    entries = json.loads(cli("status", "--episodes", 0, "--json")[1])["entries"]
    assert len(entries) == 201
    assert (entries[-1]["ref"], entries[-1]["score"]) == (100, "600.0")


@needs_x86_linux
def test_the_solver_that_ran_is_read_from_the_validation_games_log(cli, kaggle, file, packed):
    game = make_environment(LADDER, ["a", "b"])
    game.run([packed["perfect"], "random"])
    kinds = {5: "PUBLIC", 6: "VALIDATION", 7: "PUBLIC"}
    episodes = [{"id": n, "endTime": DATE, "type": f"EPISODE_TYPE_{k}"} for n, k in kinds.items()]
    kaggle.replies["ListSubmissionEpisodes"] = {"episodes": episodes}
    kaggle.replies["GetEpisodeAgentLogs"] = lambda asked: game.logs * (asked["episodeId"] == 6)

    status, out, err = cli("submit", file, "--json")
    assert (status, json.loads(out)["solver"]) == (0, "machine code")
    assert "solver was: machine code. It is exact there" in err
    (entry,) = json.loads(cli("status", "--episodes", 0, "--json")[1])["entries"]
    assert entry["solver"] == "machine code"
    assert kaggle.calls.count("GetEpisodeAgentLogs") == 2


def test_status_tells_of_a_fallback_and_outlives_a_missing_log(cli, kaggle):
    kaggle.entries += [{"ref": 1, "status": "COMPLETE"}, {"ref": 2, "status": "PENDING"}]
    kaggle.replies["GetEpisodeAgentLogs"] = 404
    status, out, _ = cli("status", "--episodes", 0)
    assert status == 0
    assert "log for 1 could not be fetched" in out

    said = "interpreter (the machine code cannot run: this CPU lacks AVX2)"
    kaggle.replies["GetEpisodeAgentLogs"] = [[{"stderr": f"connectx solver: {said}\nmore\n"}]]
    assert f"1's solver was: {said}. That is too slow" in cli("status", "--episodes", 0)[1]


REASON = "Submission not allowed:\n" + "your team has used its allowance, " * 12 + "so wait."


@pytest.mark.parametrize(
    "reply",
    [
        (400, {"code": 400, "message": REASON}),
        (400, {"error": {"code": 400, "message": REASON, "status": "FAILED_PRECONDITION"}}),
        {"code": 400, "message": REASON},
        {"message": REASON},
    ],
)
def test_a_refusal_is_sure_and_keeps_all_of_kaggles_reason(refusal, kaggle, file, reply):
    kaggle.replies["CreateSubmission"] = reply
    assert REASON.replace("\n", " ") in refusal("submit", file)
    assert [upload.status for upload in uploading.past_uploads()] == ["REFUSED"]


@pytest.mark.parametrize(
    "stderr",
    [
        "HTTPSConnectionPool(host='api.kaggle.com', port=443): Max retries exceeded with url: /v1/x"
        " (Caused by SSLError(SSLEOFError(8, 'EOF occurred in violation of protocol')))",
        "('Connection broken: IncompleteRead(403 bytes read)', ProtocolError())",
        "408 Client Error: Request Timeout for url: https://api.kaggle.com/v1/x",
    ],
)
def test_a_dropped_connection_proves_nothing(stderr):
    assert not kaggle_command.explain("", stderr).is_refusal


def test_a_user_on_no_team_is_told_how_to_join_and_may_go_on(cli, kaggle, file):
    kaggle.replies["GetSubmissionLimits"] = {}
    status, out, err = cli("submit", file, "--wait", 0, "--json")
    assert (status, json.loads(out)["ref"], json.loads(out)["uploads_left_today"]) == (0, 100, None)
    assert "not on a team yet" in err


def test_status_outlives_whatever_cannot_be_fetched(cli, kaggle, project):
    uploading.Upload("old", "a.py", "0", None, "", "COMPLETE", ref=5).save()
    kaggle.entries.append({"ref": 9, "status": "PENDING"})
    kaggle.replies |= {
        "GetSubmission": 404,
        "ListSubmissionEpisodes": {"episodes": [{"id": n, "endTime": DATE} for n in (1, 2, 3)]},
        "GetEpisodeReplay": lambda asked: 404 if asked["episodeId"] == 3 else {"steps": []},
    }
    status, out, err = cli("status", "--episodes", 1, "--json")
    assert (status, json.loads(out)["fetched"]) == (0, 1)
    assert "episode 3 could not be fetched" in err
    assert [path.name for path in project.rglob("*replay.json")] == ["episode-2-replay.json"]


def test_an_upload_is_on_record_before_kaggle_hears_of_it(cli, kaggle, file):
    seen = []
    kaggle.replies["CreateSubmission"] = lambda _: seen.extend(uploading.past_uploads()) or HANG_UP
    cli("submit", file)
    assert [upload.status for upload in seen] == ["UNCERTAIN"]
