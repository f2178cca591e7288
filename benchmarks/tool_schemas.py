"""Does each real tool schema go out as a valid tool in each protocol?

    python benchmarks/tool_schemas.py FOLDER

FOLDER holds rows.jsonl, with the fields question, name, description and schema. Each request goes to a
server on loopback, and is held against the SDK's own types and the providers' rule for names.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import jsonschema

import promptboard as pb

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.providers import PARAMS, PROTOCOLS, fits, model_at, said
from tests.support.scripted_server import ScriptedServer


@pb.prompt
def agent(question: str) -> str:
    """Answer with the tool."""
    raise NotImplementedError


def is_valid(body: dict, protocol: str, schema: dict) -> bool:
    [tool] = body["tools"]
    tool = tool.get("function", tool)
    sent = tool.get("parameters") or tool["input_schema"]
    jsonschema.Draft202012Validator.check_schema(sent)
    named = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool["name"])
    return bool(named) and sent == schema and fits(body, PARAMS[protocol])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = list(map(json.loads, (parser.parse_args().folder / "rows.jsonl").read_text("utf-8").splitlines()))
    failed = 0
    with ScriptedServer() as server:
        for protocol in PROTOCOLS:
            server.script(said(protocol))
            model, valid = model_at(server, protocol), 0
            for row in rows:
                tool = pb.Tool(
                    dict, name=row["name"], description=row["description"], parameters=row["schema"]
                )
                agent.replace(model=model, tools=[tool])(row["question"])
                valid += is_valid(server.bodies[-1], protocol, row["schema"])
            print(f"{protocol.partition(':')[0]}: {valid} of {len(rows)}")
            failed += len(rows) - valid
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
