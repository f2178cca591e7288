"""The dashboard without a browser."""

import html
import json
import re
import shlex

from fastapi.testclient import TestClient

from promptboard.dashboard.access import Permissions
from promptboard.dashboard.app import application


class Visitor:
    def __init__(self, run=True, write=True, max_calls=500):
        app = application(permissions=Permissions(run, write, max_calls))
        self.client, self.key = TestClient(app, base_url="http://127.0.0.1"), app.state.form_key

    def html(self, path):
        reply = self.client.get(path)
        assert reply.status_code == 200, text_of(reply.text)
        return reply.text

    def text(self, path):
        return text_of(self.html(path))

    def post(self, path, **fields):
        return self.client.post(path, data={"key": self.key, **fields})

    def start(self, action, query="name=triage", **draft):
        return self.post(f"/playground/jobs?action={action}&{query}", draft=json.dumps(draft))

    def events(self, id):
        events = []
        while not events or events[-1]["type"] != "end":
            events += self.client.get(f"/playground/jobs/{id}?after={len(events)}").json()["events"]
        return events

    def act(self, action, query="name=triage", **draft):
        """The last event of each type."""
        reply = self.start(action, query, **draft)
        assert reply.status_code == 200, text_of(reply.text)
        return {each["type"]: each for each in self.events(reply.json()["id"])}


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def commands_in(page):
    """The words of each command that has an element to itself, without "promptboard"."""
    found = re.findall(r">(promptboard [a-z][^<]*)</(?:pre|code|span)>", page)
    return [shlex.split(line)[1:] for each in found for line in html.unescape(each).splitlines()]
