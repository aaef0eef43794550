"""The CPU time and memory of processes, from Linux's /proc."""

import contextlib
import os
import re
import threading
from pathlib import Path

TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
MAPPING = re.compile(r"^[0-9a-f]+-[0-9a-f]+ (.*)\n(?:.*\n)*?Pss: +(\d+) kB", re.MULTILINE)
MAIN_SHARED_MEMORY = re.compile(r"/dev/zero|/anon_hugepage")
GONE = (FileNotFoundError, ProcessLookupError)


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def cpu_seconds(pid):
    """User and system time of a process, and of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / TICKS_A_SECOND


def exact_cpu_seconds(pid):
    """The same, with the process's own time to the nanosecond and not to the tick."""
    reaped = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    own = Path(f"/proc/{pid}/schedstat").read_text().split()[0]
    return int(own) / 1e9 + sum(map(int, reaped)) / TICKS_A_SECOND


def family_cpu_seconds(pid, seconds_of=cpu_seconds):
    """Adds its live children, and reads again if they change, since one could be miscounted."""
    while True:
        with contextlib.suppress(*GONE):
            living = children(pid)
            total = sum(map(seconds_of, [pid, *living]))
            if children(pid) == living:
                return total
        os.kill(pid, 0)


def machine_cpu_seconds():
    user, nice, system = Path("/proc/stat").read_text().split()[1:4]
    return (int(user) + int(nice) + int(system)) / TICKS_A_SECOND


def workers(postmaster):
    found = []
    for pid in children(postmaster):
        with contextlib.suppress(*GONE):
            if Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"postgres: harness"):
                found.append(pid)
    return found


def memory_bytes(pid):
    """The proportional set size, less the segment that holds shared_buffers."""
    try:
        mappings = MAPPING.findall(Path(f"/proc/{pid}/smaps").read_text())
    except GONE:
        return 0
    return sum(int(kb) * 1024 for name, kb in mappings if not MAIN_SHARED_MEMORY.search(name))


class PeakMemory(threading.Thread):
    """Within a `with`, samples the total memory of the processes that list_pids() names."""

    def __init__(self, list_pids):
        super().__init__(daemon=True)
        self.list_pids = list_pids
        self.done = threading.Event()
        self.bytes = 0

    def sample(self):
        self.bytes = max(self.bytes, sum(map(memory_bytes, self.list_pids())))

    def run(self):
        while not self.done.wait(0.5):
            self.sample()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.join()
        self.sample()
