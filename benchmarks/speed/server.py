"""A Chat Completions server on loopback that answers each contender in the form that it asks for.

It prints its port. Under /slow it takes 500 ms, and GET gives the last request. It ends with its stdin.
"""

import asyncio
import json
import re
import sys

from job import MODEL, answer

last = b""


def completion(raw: bytes) -> bytes:
    body, ticket = json.loads(raw), answer(int(re.findall(rb"payment #(\d+)", raw)[-1]))
    message = {"role": "assistant", "content": json.dumps(ticket)}
    if tools := body.get("tools"):
        function = {"name": tools[0]["function"]["name"], "arguments": message["content"]}
        message |= {"content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]}
    elif b"[[ ## " in raw and "response_format" not in body:
        fields = ticket | {"completed": ""}
        message["content"] = "\n\n".join(f"[[ ## {name} ## ]]\n{value}" for name, value in fields.items())
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tools else "stop"}
    usage = {"prompt_tokens": len(raw) // 4, "completion_tokens": 10 + len(message["content"] or "") % 7}
    usage["total_tokens"] = sum(usage.values())
    reply = {"id": "r", "object": "chat.completion", "created": 1, "model": MODEL}
    return json.dumps(reply | {"choices": [choice], "usage": usage}).encode()


async def serve(reader, writer) -> None:
    global last
    try:
        while head := (await reader.readuntil(b"\r\n\r\n")).lower():
            data = last
            if head.startswith(b"post"):
                last = await reader.readexactly(int(re.search(rb"content-length: *(\d+)", head)[1]))
                data = completion(last)
            if head.startswith(b"post /slow"):
                await asyncio.sleep(0.5)
            start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
            writer.write(start % len(data) + data)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
