"""Loopback servers that speak X's and Bluesky's documented protocols, and misbehave on request."""

import json
import socket
import struct
import threading
import time
import zlib
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from credstream.core.fields import now
from tests.made_up.archives import v2_user
from tests.made_up.streams import JETSTREAM, NOON, iso, sky_frame

TOKEN = "AAAAmade%2Fup-token-7f3a9c"
STREAM, RULES, SEARCH = "/2/tweets/search/stream", "/2/tweets/search/stream/rules", "/2/tweets/search/recent"
COUNTS, JOBS = "/2/tweets/counts/recent", "/2/compliance/jobs"
SIGNATURE = "made-up-signature-5d1e"

CLOSE = "end the response properly"
RESET = "reset the connection"
STALL = "fall silent"
_JOB_IDS = count(7000)
TOO_SLOW = json.dumps({"$type": "error", "error": "ConsumerTooSlow"})


@dataclass
class Refusal:
    """An HTTP error that a fake server answers with."""

    status: int
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class CutOff:
    """A chunk that ends before its announced length."""

    data: bytes


@dataclass
class Request:
    path: str
    query: dict
    at: float
    body: object = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    compressor = None

    def do_GET(self):
        parts, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        body = json.loads(sent) if sent and self.command == "POST" else sent
        request = Request(parts.path, parse_qs(parts.query), time.monotonic(), body)
        self.server.owner.requests.append(request)
        with suppress(ConnectionError):
            self.server.owner.handle(self, request)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def answer(self, body, status=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def refuse(self, refusal):
        if refusal == RESET:
            self.reset()
        else:
            self.answer(refusal.body, refusal.status, refusal.headers)

    def chunk(self, data):
        if data and self.compressor:
            data = self.compressor.compress(data) + self.compressor.flush(zlib.Z_SYNC_FLUSH)
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def log_message(self, *_):
        pass


class _HttpServer:
    def __init__(self):
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self._server.handle_error = lambda *_: None  # a client that hangs up
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def to(self, path):
        return [request for request in self.requests if request.path.endswith(path)]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class FakeX(_HttpServer):
    """Each connection to the stream takes the next script: a refusal, or steps to play.

    A step is a line, raw bytes, a fault, or an event to wait for. After the last, keep-alives follow.
    """

    def __init__(self):
        super().__init__()
        self.scripts = deque()
        self.rules = []
        self.refusals = {RULES: deque(), SEARCH: deque(), COUNTS: deque(), JOBS: deque()}
        self.compresses = False
        self.searchable = []
        self.search_stalls_after = None
        self.search_fields = "tweet.fields"
        self.jobs = None
        self._ids = count(1000)

    def add_rule(self, value, tag=None):
        self.rules.append({"id": str(next(self._ids)), "value": value} | ({"tag": tag} if tag else {}))
        return self.rules[-1]

    def handle(self, http, request):
        if (sent := http.headers["Authorization"]) != f"Bearer {TOKEN}":
            http.answer({"title": "Unauthorized", "detail": f"Unauthorized: {sent}", "status": 401}, 401)
        elif self.refusals.get(request.path):
            http.refuse(self.refusals[request.path].popleft())
        elif request.path == STREAM:
            self._stream(http)
        elif request.path == RULES:
            http.answer(self._change_rules(request) if request.body else self._list_rules(request))
        elif request.path == SEARCH:
            self._search(http, request.query)
        elif request.path == COUNTS:
            self._count(http, request.query)
        elif request.path.startswith(JOBS) and self.jobs:
            self.jobs.handle_api(http, request)
        else:
            http.answer({"title": "Not Found"}, 404)

    def _list_rules(self, request):
        start = int(request.query.get("pagination_token", [0])[0])
        page, more = self.rules[start : start + 2], len(self.rules) > start + 2
        return ({"data": page} if page else {}) | {"meta": {"next_token": str(start + 2)} if more else {}}

    def _change_rules(self, request):
        if "delete" in request.body:
            self.rules = [rule for rule in self.rules if rule["id"] not in request.body["delete"]["ids"]]
            return {"meta": {"summary": {"deleted": 1, "not_deleted": 0}}}
        errors = [error for rule in request.body["add"] if (error := self._fault_of(rule["value"]))]
        if errors or "dry_run" in request.query:
            return {"meta": {"summary": {"invalid": len(errors)}}} | ({"errors": errors} if errors else {})
        return {"data": [self.add_rule(**rule) for rule in request.body["add"]]}

    def _fault_of(self, value):
        if same := [rule for rule in self.rules if rule["value"].lower() == value.lower()]:
            return {"value": value, "id": same[0]["id"], "title": "DuplicateRule"}
        if len(value) > 1024 or value.startswith("has:"):
            detail = "Rule is too long" if len(value) > 1024 else "Rules must contain a standalone term"
            return {"value": value, "title": "UnprocessableEntity", "details": [detail]}
        return None

    def _found(self, query):
        """The posts of the window that have a word of the query, newest first. None for a bad query."""
        start, end = (datetime.fromisoformat(query[name][0]) for name in ("start_time", "end_time"))
        if (
            not now() / 1000 - 7 * 86_400 <= start.timestamp() < end.timestamp()
            or len(query["query"][0]) > 512
        ):
            return None
        words = set(query["query"][0].split())
        found = [post for post in self.searchable if words.intersection(post["text"].split())]
        found = [post for post in found if start <= datetime.fromisoformat(post["created_at"]) < end]
        return sorted(found, key=lambda post: post["created_at"], reverse=True)

    def _count(self, http, query):
        if (found := self._found(query)) is None:
            return http.answer({"title": "Invalid Request"}, 400)
        days = Counter(post["created_at"][:10] for post in found)
        return http.answer({"data": [{"start": day, "tweet_count": posts} for day, posts in days.items()]})

    def _search(self, http, query):
        if len(self.to(SEARCH)) - 1 == self.search_stalls_after:
            return self.closing.wait()
        matching = self._found(query)
        size, start = int(query["max_results"][0]), int(query.get("next_token", [0])[0])
        if self.search_fields not in query or not 10 <= size <= 100 or matching is None:
            return http.answer({"title": "Invalid Request", "errors": [{"message": "bad parameter"}]}, 400)
        page, more = matching[start : start + size], len(matching) > start + size
        found = {"data": page, "includes": {"users": [v2_user(1)]}} if page else {}
        return http.answer(found | {"meta": {"next_token": str(start + size)} if more else {}})

    def _stream(self, http):
        if not self.rules:
            return http.answer(
                {"title": "ConnectionException", "connection_issue": "RuleConfigurationIssue"}, 409
            )
        script = self.scripts.popleft() if self.scripts else []
        if not isinstance(script, list):
            return http.refuse(script)
        http.send_response(200)
        http.send_header("Transfer-Encoding", "chunked")
        if self.compresses:
            http.send_header("Content-Encoding", "gzip")
            http.compressor = zlib.compressobj(wbits=31)
        http.end_headers()
        http.close_connection = True
        for step in script:
            if step == CLOSE:
                return http.chunk(b"")
            if step == STALL:
                return self.closing.wait()
            if isinstance(step, CutOff):
                return http.wfile.write(b"%x\r\n%b" % (len(step.data) + 500, step.data))
            if isinstance(step, threading.Event):
                self._keep_alive(http, step)
            else:
                http.chunk(step if isinstance(step, bytes) else self.encoded(step))
        return self._keep_alive(http, self.closing)

    def _keep_alive(self, http, until):
        while not until.wait(0.05) and not self.closing.is_set():
            http.chunk(b"\r\n")

    def encoded(self, line):
        if "data" in line:
            newest = {name: value for name, value in self.rules[-1].items() if name != "value"}
            line = {"matching_rules": [newest]} | line
        return json.dumps(line).encode() + b"\r\n"


@dataclass
class FakeJob:
    id: str
    type: str
    name: str | None = None
    status: str = "created"
    ids: list | None = None


class FakeJobs(_HttpServer):
    """X's compliance jobs, and on a port of its own the storage that their signed addresses lead to.

    `faults` maps "upload", "poll" and "download" to what happens in place of the next such steps.
    """

    def __init__(self):
        super().__init__()
        self.made = []
        self.gone = {"tweets": {}, "users": {}}
        self.faults = {"upload": deque(), "poll": deque(), "download": deque()}
        self.logins = set()
        self.stalled = threading.Event()

    def of(self, kind):
        return [job for job in self.made if job.type == kind]

    def add(self, kind, name=None, status="created"):
        self.made.append(job := FakeJob(str(next(_JOB_IDS)), kind, name, status))
        return job

    def handle_api(self, http, request):
        if request.body:
            if any(job.status in ("created", "in_progress") for job in self.of(request.body["type"])):
                return http.answer({"title": "Invalid Request", "detail": "A job is unfinished"}, 400)
            job = self.add(request.body["type"], request.body.get("name"))
            return http.answer({"data": self._view(job, request)})
        if request.path == JOBS:
            listed = [self._view(job, request) for job in self.of(request.query["type"][0])]
            return http.answer({"data": listed} if listed else {"meta": {"result_count": 0}})
        if not (job := self._named_by(request)):
            return http.answer({"title": "Not Found Error"}, 404)
        if job.status == "in_progress":
            fault = self._fault("poll", job)
            if fault == STALL:
                return self._stall()
            job.status = fault or "complete"
        return http.answer({"data": self._view(job, request)})

    def handle(self, http, request):
        self.logins.add(http.headers["Authorization"])
        job, is_upload = self._named_by(request), http.command == "PUT"
        is_signed = request.query == {"signature": [SIGNATURE]}
        if not is_signed or (is_upload and http.headers["Content-Type"] != "text/plain"):
            return http.answer(b"SignatureDoesNotMatch", 403)
        fault = self._fault("upload" if is_upload else "download", job)
        if fault not in (None, STALL, CLOSE):
            return http.refuse(fault)
        if not is_upload:
            return self._download(http, job, fault)
        if fault:
            return self._stall()
        job.ids, job.status = request.body.decode().splitlines(), "in_progress"
        return http.answer(b"")

    def _download(self, http, job, fault):
        gone = self.gone[job.type]
        lines = [{"id": each, "action": "delete", "reason": gone[each]} for each in job.ids if each in gone]
        data = "".join(json.dumps(line | {"created_at": NOON}) + "\n" for line in lines).encode()
        http.close_connection = True
        http.answer(data[: len(data) // 2] if fault else data, headers={"Content-Length": len(data)})
        if fault == STALL:
            self._stall()

    def _fault(self, step, job):
        return self.faults[step].popleft() if job.type == "tweets" and self.faults[step] else None

    def _stall(self):
        self.stalled.set()
        self.closing.wait()

    def _named_by(self, request):
        return next((job for job in self.made if request.path.endswith(f"/{job.id}")), None)

    def _view(self, job, request):
        """The specification makes every field optional, so only those that were asked for come."""
        address = f"{self.url}/files/{job.id}?signature={SIGNATURE}"
        fields = {"name": job.name, "status": job.status, "upload_url": address, "download_url": address}
        asked = request.query.get("compliance_job.fields", [""])[0].split(",")
        return {"id": job.id} | {name: value for name, value in fields.items() if value and name in asked}


class FakeAppView(_HttpServer):
    """Bluesky's public API. It shows all accounts and posts, except as `unavailable` and `hides` say."""

    def __init__(self):
        super().__init__()
        self.refusals = deque()
        self.is_down = False
        self.unavailable = set()
        self.hides = lambda _: False
        self.reposts = {}
        self.indexed_at = {}
        self.labels = {}

    def asked(self, name):
        return [value for request in self.requests for value in request.query.get(name, ())]

    def handle(self, http, request):
        actors, posts = (request.query.get(name, []) for name in ("actors", "uris"))
        if self.is_down or self.refusals:
            http.refuse(self.refusals.popleft() if self.refusals else Refusal(502, b"<html>Bad gateway"))
        elif not 0 < len(actors + posts) <= 25:
            http.answer({"error": "InvalidRequest"}, 400)
        elif request.path == "/xrpc/app.bsky.actor.getProfiles":
            views = [self._profile(did) for did in reversed(actors) if self._shows(did)]
            http.answer({"profiles": [{"did": 7}, *views]})
        elif request.path == "/xrpc/app.bsky.feed.getPosts":
            http.answer({"posts": [self._post(uri) for uri in posts if self._shows(uri)]})

    def _shows(self, name):
        author = name.removeprefix("at://").partition("/")[0]
        return not (name in self.unavailable or author in self.unavailable or self.hides(name))

    def _post(self, uri):
        indexed_at = iso(self.indexed_at.get(uri, now()))
        return {"uri": uri, "indexedAt": indexed_at, "repostCount": self.reposts.get(uri, 0)}

    def _profile(self, did):
        number = int(did[-9:])
        counts = {"followersCount": 100 + number, "followsCount": 10 + number, "postsCount": 5}
        labels = [{"src": did, "val": value} for value in self.labels.get(did, ())]
        return {"did": did, "handle": f"heron{number}.example", "labels": labels, **counts}


class FakeJetstream:
    """Serves its log from a cursor. `faults` maps a `seq` to what happens, once, in place of that event."""

    def __init__(self, first_seq=1):
        self.log = []
        self.floor = 0
        self.faults = {}
        self.refusals = deque()
        self.queries = []
        self.starts = []
        self._first_seq = first_seq
        self._closing = threading.Event()
        self._server = serve(
            self._serve,
            "127.0.0.1",
            0,
            subprotocols=["xrpc.v1.json"],
            process_request=self._admit,
            close_timeout=0.2,
        )
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def add(self, *payloads):
        for payload in payloads:
            at = round(datetime.fromisoformat(payload["time"]).timestamp() * 1e6)
            self.log.append((at, sky_frame(payload | {"seq": self._first_seq + len(self.log)})))

    def renumber(self, first_seq, *payloads):
        """Starts a new log, as when another server takes over the address."""
        self.log, self._first_seq = [], first_seq
        self.add(*payloads)

    def _admit(self, connection, request):
        parts = urlsplit(request.path)
        self.queries.append(
            query := {name: ",".join(values) for name, values in parse_qs(parts.query).items()}
        )
        connection.cursor = cursor = int(query["cursor"]) if "cursor" in query else None
        if self.refusals:
            refusal = self.refusals.popleft()
            return connection.respond(refusal.status, json.dumps(refusal.body))
        if parts.path != f"/xrpc/{JETSTREAM}":
            return connection.respond(404, "not found")
        if "wantedCollections" in query or query.get("kinds") == "commit":
            return connection.respond(400, '{"error":"InvalidRequest"}')
        if cursor is not None and cursor < self._first_seq + self.floor:
            return connection.respond(400, '{"error":"CursorTooOld"}')
        return None

    def _serve(self, connection):
        place = self._start(connection)
        self.starts.append(place)
        with suppress(ConnectionClosed, OSError):
            while not self._closing.is_set():
                if place >= len(self.log):
                    time.sleep(0.01)
                elif (fault := self.faults.pop(self._first_seq + place, None)) is None:
                    connection.send(self.log[place][1])
                    place += 1
                elif fault == CLOSE:
                    return
                elif fault == RESET:
                    connection.socket.shutdown(socket.SHUT_RDWR)
                elif fault == STALL:
                    self._closing.wait()
                else:
                    connection.send(fault, text=True)
                    if fault == TOO_SLOW:
                        return

    def _start(self, connection):
        """Without a cursor it starts at the beginning, so that a test can fill the log first."""
        cursor = connection.cursor
        if cursor is None or cursor < 10**15:
            # A cursor ahead of the server starts at the live tip, without a word.
            return min((cursor or self._first_seq) - self._first_seq, len(self.log))
        if self.floor and cursor < self.log[self.floor][0]:
            connection.send(sky_frame({"$type": f"{JETSTREAM}#info", "name": "OutdatedCursor"}))
        later = (place for place, (at, _) in enumerate(self.log) if at >= cursor)
        return max(next(later, len(self.log)), self.floor)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
