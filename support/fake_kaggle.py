"""A loopback stand-in for Kaggle's API, which the real client reaches as its proxy."""

import contextlib
import json
import os
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()
KEY = "made-up-key-0123456789"
DATE = "2026-01-02T03:04:05Z"


class FakeKaggle(ThreadingHTTPServer):
    """`replies` maps a call's name to its JSON, an HTTP status with Kaggle's usual body for it, a
    status and a body, HANG_UP, or a function for one of those.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.entries, self.uploaded = [], [], None
        self.replies = {
            "GetSubmissionLimits": {"numToday": 0, "numTotal": 3, "numAllowedNow": 2},
            "StartSubmissionUpload": {"token": "blob", "createUrl": f"{self.url}/Upload"},
            "Upload": {},
            "CreateSubmission": self.create,
            "GetSubmission": lambda request: next(
                e for e in self.entries if e["ref"] == request["ref"]
            ),
            "ListSubmissions": lambda _: {"submissions": self.entries[::-1]},
            "ListSubmissionEpisodes": {
                "episodes": [{"id": 7, "endTime": DATE, "state": "COMPLETED"}]
            },
            "GetEpisodeReplay": {"steps": []},
            "GetEpisodeAgentLogs": [[{"stderr": "Traceback"}]],
        }

    @contextlib.contextmanager
    def serving(self):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
            yield self
            self.shutdown()

    def environment(self, home):
        """All that the client may see: no real credentials, and no way out but through here."""
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "KAGGLE_CONFIG_DIR": str(home),
            "KAGGLE_USERNAME": "made-up",
            "KAGGLE_KEY": KEY,
            "KAGGLE_API_ENVIRONMENT": "LOCALHOST",
            "http_proxy": self.url,
            "https_proxy": self.url,
        }

    def create(self, request):
        ref, description = 100 + len(self.entries), request["submissionDescription"]
        entry = {"ref": ref, "status": "COMPLETE", "publicScore": "600.0", "date": DATE}
        self.entries.append(entry | {"description": description})
        return {"message": "ok", "ref": ref}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name = self.path.rpartition("/")[2]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(name)
        if self.command == "PUT":
            self.server.uploaded = body
        reply = self.server.replies[name]
        reply = reply(json.loads(body)) if callable(reply) else reply
        if reply is HANG_UP:
            return
        if isinstance(reply, int):
            reply = reply, {"error": {"code": reply, "message": HTTPStatus(reply).phrase}}
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_PUT = do_POST

    def do_CONNECT(self):
        self.server.calls.append("CONNECT")
        self.send_error(403)

    def log_message(self, *_):
        pass
