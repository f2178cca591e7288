"""A scripted server that also has the batch APIs of OpenAI and Anthropic.

What it takes and what it gives is checked against the SDKs' types. A misfit is noted in `problems`.
"""

import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from email.parser import BytesParser
from urllib.parse import parse_qsl, urlsplit

from anthropic.types import messages as claude
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai import types as openai
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from tests.support.protocols import speak
from tests.support.providers import fits
from tests.support.scripted_server import Raw, ScriptedServer, _Handler, failure

MESSAGES = "/v1/messages"
PARAMS = {
    "/v1/chat/completions": CompletionCreateParamsNonStreaming,
    "/v1/responses": ResponseCreateParamsNonStreaming,
    MESSAGES: MessageCreateParamsNonStreaming,
}
# What `decide` returns for a request that the batch didn't get to.
EXPIRED, CANCELLED, LOST = Raw(0, "expired"), Raw(0, "cancelled"), Raw(0, "lost")
_ERROR_TYPES = {400: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error"}
_ROUTES = [
    ("POST", r"/v1/files", "upload"),
    ("GET", r"/v1/files", "list_files"),
    ("GET", r"/v1/files/([\w-]+)/content", "download"),
    ("DELETE", r"/v1/files/([\w-]+)", "delete"),
    ("POST", r"/v1/(?:messages/)?batches", "create"),
    ("GET", r"/v1/(messages/)?batches", "list"),
    ("GET", r"/v1/(?:messages/)?batches/(\w+)", "retrieve"),
    ("GET", r"/v1/messages/batches/(\w+)/results", "download"),
    ("DELETE", r"/v1/messages/batches/(\w+)", "delete"),
]


@dataclass
class Job:
    """`requests` maps each custom id to a body, and `answers` to a Raw once the batch has ended."""

    id: str
    path: str
    requests: dict
    key: str
    fields: dict = field(default_factory=dict)
    created: int = field(default_factory=lambda: int(time.time()))
    answers: dict | None = None
    errors: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    is_deleted: bool = False


class BatchServer(ScriptedServer):
    """`decide` answers each request, as for `speak`. `bodies` holds only the direct ones.

    `before` and `after` map a step, such as "create", to a function. A Raw that it returns is the answer.
    A batch ends when it is next asked about, unless `is_held`. `refuse` may give the errors that fail it.
    """

    def __init__(self):
        super().__init__(_BatchHandler)
        self.jobs, self.files, self.steps, self.billed, self.problems = [], {}, [], [], []
        self.before, self.after, self.is_held, self.page_size = {}, {}, False, 100
        self.decide, self.refuse = (lambda body: "ok"), (lambda job: [])
        self.checks_types = False
        self._ids, self._lock = itertools.count(1), threading.RLock()
        speak(self, lambda body: self.decide(body))

    @property
    def sizes(self):
        return [len(each.requests) for each in self.jobs]

    @property
    def is_clean(self):
        return not self.files and all(each.is_deleted for each in self.jobs if each.path == MESSAGES)

    def handle_step(self, step, request, argument):
        self.steps.append(step)
        if answer := self.before.get(step, lambda: None)():
            return answer
        with self._lock:
            try:
                answer = getattr(self, f"_{step}")(request, argument)
            except Exception as error:
                self.problems.append(repr(error))
                answer = failure(400, repr(error))
        return self.after.get(step, lambda: None)() or (
            answer if isinstance(answer, Raw) else Raw(200, answer)
        )

    def add_job(self, path, requests, key, fields=None):
        assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", each) for each in requests)
        assert not any("stream" in each or "stream_options" in each for each in requests.values())
        assert not self.checks_types or all(fits(each, PARAMS[path]) for each in requests.values())
        self.jobs.append(job := Job(f"batch_{next(self._ids)}", path, requests, key, fields or {}))
        return job

    def _upload(self, request, _):
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        form = BytesParser().parsebytes(head + request.content).get_payload()
        parts = {each.get_param("name", header="content-disposition"): each for each in form}
        assert parts["purpose"].get_payload() == "batch" and parts["file"].get_filename().endswith(".jsonl")
        return self._file(
            self._add_file(parts["file"].get_filename(), parts["file"].get_payload(decode=True))
        )

    def _add_file(self, name, content):
        self.files[id := f"file-{next(self._ids)}"] = name, content
        return id

    def _file(self, id):
        name, content = self.files[id]
        data = {"id": id, "object": "file", "bytes": len(content), "created_at": 1, "filename": name}
        return _checked(openai.FileObject, data | {"purpose": "batch", "status": "processed"})

    def _list_files(self, request, _):
        return {"object": "list", "data": list(map(self._file, self.files)), "has_more": False}

    def _create(self, request, _):
        body = json.loads(request.content)
        if "/messages/" in request.path:
            assert body.keys() == {"requests"}
            assert all(each.keys() == {"custom_id", "params"} for each in body["requests"])
            lines, path, name = body["requests"], MESSAGES, "params"
        else:
            assert fits(body, openai.BatchCreateParams)
            lines = [json.loads(each) for each in self.files[body["input_file_id"]][1].splitlines()]
            path, name = body["endpoint"], "body"
            assert {(each["method"], each["url"]) for each in lines} == {("POST", path)}
            assert len({each["body"]["model"] for each in lines}) == 1
        requests = {each["custom_id"]: each[name] for each in lines}
        assert len(requests) == len(lines)
        return self._describe(self.add_job(path, requests, request.key, body))

    def _list(self, request, is_claude):
        query = dict(parse_qsl(urlsplit(request.path).query))
        jobs = [e for e in self._visible(request)[::-1] if (e.path == MESSAGES) == bool(is_claude)]
        if after := query.get("after_id" if is_claude else "after"):
            jobs = jobs[[each.id for each in jobs].index(after) + 1 :]
        page = [self._describe(self._advance(e)) for e in jobs[: min(int(query["limit"]), self.page_size)]]
        ends = {"first_id": page[0]["id"], "last_id": page[-1]["id"]} if page else {}
        return {"data": page, "has_more": len(jobs) > len(page), **ends}

    def _visible(self, request):
        return [each for each in self.jobs if each.key == request.key and not each.is_deleted]

    def _job(self, request, id):
        return next((each for each in self._visible(request) if each.id == id), None)

    def _retrieve(self, request, id):
        return self._describe(self._advance(job)) if (job := self._job(request, id)) else failure(404)

    def _download(self, request, id):
        if job := self._job(request, id):
            return Raw(200, _lines(itertools.starmap(_claude_result, _results(job))))
        return Raw(200, self.files[id][1].decode()) if id in self.files else failure(404)

    def _delete(self, request, id):
        if job := self._job(request, id):
            assert job.answers is not None
            job.is_deleted = True
            return _checked(
                claude.DeletedMessageBatch,
                {"message_batch_id": id, "id": id, "type": "message_batch_deleted"},
            )
        if self.files.pop(id, None):
            return _checked(openai.FileDeleted, {"id": id, "object": "file", "deleted": True})
        return failure(404)

    def _advance(self, job):
        if self.is_held or job.answers is not None:
            return job
        job.errors, job.answers, self.current.path = self.refuse(job), {}, job.path
        for custom_id, body in () if job.errors else job.requests.items():
            answer = self.answer(body)
            job.answers[custom_id] = answer = answer if isinstance(answer, Raw) else Raw(200, answer)
            self.billed += [body] if answer.status == 200 else []
        for name, is_good in () if job.path == MESSAGES else (("output", True), ("error", False)):
            lines = [self._openai_result(job, *e) for e in _results(job) if (e[1].status == 200) == is_good]
            if lines:
                job.files[f"{name}_file_id"] = self._add_file(f"{name}.jsonl", _lines(lines).encode())
        return job

    def _openai_result(self, job, custom_id, answer):
        line = {"id": "batch_req_1", "custom_id": custom_id, "response": None, "error": None}
        if not answer.status:
            return line | {"error": {"code": f"batch_{answer.body}", "message": "It was not executed."}}
        body = answer.body
        if answer.status == 200 and self.checks_types and job.path == "/v1/responses":
            details = {"input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0}}
            usage = body["usage"] | details | {"output_tokens_details": {"reasoning_tokens": 0}}
            body = body | {"usage": usage, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
            _checked(Response, body)
        elif answer.status == 200 and self.checks_types:
            _checked(ChatCompletion, body)
        return line | {"response": {"status_code": answer.status, "request_id": "req_1", "body": body}}

    def _describe(self, job):
        answers = list((job.answers or {}).values())
        good, has_ended = sum(each.status == 200 for each in answers), job.answers is not None
        if job.path == MESSAGES:
            counts = {
                "succeeded": good,
                "expired": answers.count(EXPIRED),
                "canceled": answers.count(CANCELLED),
            }
            counts |= {"errored": len(answers) - sum(counts.values())}
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(job.created))
            data = {"id": job.id, "type": "message_batch", "created_at": moment, "expires_at": moment}
            data["request_counts"] = counts | {"processing": len(job.requests) - len(answers)}
            data["processing_status"] = "ended" if has_ended else "in_progress"
            return _checked(claude.MessageBatch, data)
        status = next((each.body for each in (EXPIRED, CANCELLED) if each in answers), "completed")
        data = {"id": job.id, "object": "batch", "created_at": job.created, **job.fields, **job.files}
        data["status"] = "failed" if job.errors else status if has_ended else "in_progress"
        data["errors"] = {"object": "list", "data": job.errors} if job.errors else None
        data["request_counts"] = {
            "total": len(job.requests),
            "completed": good,
            "failed": len(answers) - good,
        }
        return _checked(openai.Batch, data)


def _results(job):
    """Not in the order of the requests."""
    return [pair for pair in reversed(job.answers.items()) if pair[1] is not LOST]


def _claude_result(custom_id, answer):
    result = {"type": "succeeded", "message": answer.body}
    if not answer.status:
        result = {"type": answer.body.replace("ll", "l")}
    elif answer.status != 200:
        error = {
            "type": _ERROR_TYPES.get(answer.status, "api_error"),
            "message": answer.body["error"]["message"],
        }
        result = {"type": "errored", "error": {"type": "error", "error": error}}
    return _checked(claude.MessageBatchIndividualResponse, {"custom_id": custom_id, "result": result})


def _lines(items):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in items)


def _checked(kind, data):
    kind.model_validate(data)
    return data


class _BatchHandler(_Handler):
    @property
    def key(self):
        """Each key is an account of its own."""
        given = self.headers.get_all("Authorization", []) + self.headers.get_all("X-Api-Key", [])
        return " ".join(each.removeprefix("Bearer ") for each in given)

    def do_POST(self):
        for method, pattern, step in _ROUTES:
            if method == self.command and (found := re.fullmatch(pattern, urlsplit(self.path).path)):
                self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.server.batch_headers = self.headers
                return self.reply(self.server.handle_step(step, self, next(iter(found.groups()), None)))
        return super().do_POST()

    do_GET = do_DELETE = do_POST
