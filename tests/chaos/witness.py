"""The provider that the effects go to, as a process of its own: `python -m chaos.witness SOCKET`.

It performs whatever it is asked to, as often as it is asked. The one thing that it refuses is an
attempt that a probe has closed. Effects are counted by what they are, not by the engine's keys.
"""

import asyncio
import json
import socket
import sys
from collections import Counter, defaultdict


class Witness:
    def __init__(self):
        self._receipts = defaultdict(list)  # by effect
        self._by_key = {}
        self._closed = set()
        self._tally = Counter()
        self._callers = set()

    def perform(self, effect, key, attempt, pid):
        if attempt in self._closed:
            self._tally["refused"] += 1
            return None
        self._callers.add(pid)
        self._tally["performed"] += 1
        self._by_key[key] = receipt = self._tally["performed"]
        self._receipts[effect].append(receipt)
        return receipt

    def find_or_close(self, key, attempt):
        if key not in self._by_key:
            self._closed.add(attempt)
        self._tally["found" if key in self._by_key else "closed"] += 1
        return self._by_key.get(key)

    def recent_callers(self):
        callers, self._callers = self._callers, set()
        return sorted(callers)

    def testify(self):
        return {"receipts": self._receipts, "tally": self._tally}


def ask(path, question, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        connection.sendall(json.dumps([question, *arguments]).encode() + b"\n")
        with connection.makefile() as replies:
            return json.loads(replies.readline())


async def serve(path):
    witness = Witness()

    async def answer(reader, writer):
        if line := await reader.readline():  # its caller may have been killed first
            question, *arguments = json.loads(line)
            writer.write(json.dumps(getattr(witness, question)(*arguments)).encode() + b"\n")
        writer.close()

    server = await asyncio.start_unix_server(answer, path, backlog=4_096)
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1]))
