"""A model's server with outages and a rate limit, and an agent whose one write can be undone."""

import threading
import time

from run_support import define_add, define_agent, define_tool
from stub_model import Call, Error

OVERLOADED = Error(529, "Overloaded.")


class BusyProvider:
    """Has the tool "add" called once, and then answers.  `failure` may be changed at any time."""

    def __init__(self, rate=None, headers=None, latency=0):
        self.rate = rate  # requests a second, of which a second's worth may come at once
        self.limited = Error(429, "Rate limit reached.", headers=headers or {})
        self.latency = latency
        self.failure = None
        self.served = self.refused = self.failed = 0
        self._room, self._filled_at = rate, time.monotonic()
        self._lock = threading.Lock()

    def _has_room(self):
        now = time.monotonic()
        self._room = min(self.rate, self._room + (now - self._filled_at) * self.rate)
        self._filled_at = now
        has_room = self._room >= 1
        self._room -= has_room
        return has_room

    def __call__(self, request):
        with self._lock:
            if self.failure:
                self.failed += 1
                return self.failure
            if self.rate and not self._has_room():
                self.refused += 1
                return self.limited
            number = self.served = self.served + 1
        time.sleep(self.latency)
        return Call("add", {"n": number}) if request.turn == 0 else "Done."


def define_undoable_agent(db, stub, respond, **arguments):
    define_tool(db, "take_back(n int)", "DELETE FROM effect WHERE effect.n = $1; RETURN n;", "int")
    define_add(db, compensate="take_back")
    model = stub.define_model(db, "agent", respond, **arguments)
    define_agent(db, tools=["add"])
    return model
