"""Many replies that stream at once, each with a viewer."""

import processes
from contenders import ask, check, node

REPLIES = 500
PIECES_A_SECOND = 30
SECONDS = 5
WARM_UP = (20, 30)


def watch(contender, client, port, replies, pieces):
    """Has the client start the runs and follow them.  It fails unless it sees every piece."""
    url = (
        f"http://127.0.0.1:{port}/v1/chat/completions"
        f"?replies={replies}&pieces={pieces}&rate={PIECES_A_SECOND}"
    )
    if contender.has_extension:
        contender.db.execute(f"ALTER SERVER stub OPTIONS (SET url '{url}')")
    figures = ask(client, contender.name, {"url": url, "replies": replies, "pieces": pieces})
    check(f"pieces that {contender.name} showed", figures["seen"], replies * pieces)
    return figures


def measure(sitting, name):
    replies, pieces = sitting.scaled(REPLIES), sitting.scaled(SECONDS * PIECES_A_SECOND)

    def cpu_seconds():
        return processes.family_cpu_seconds(sitting.postmaster) + processes.cpu_seconds(client.pid)

    with (
        sitting.database(name) as contender,
        node("stream_stub.mjs") as stub,
        node("streams.mjs", name, sitting.cluster.directory, contender.database) as client,
    ):
        port = int(stub.stdout.readline())
        watch(contender, client, port, *WARM_UP)
        before = cpu_seconds()
        figures = watch(contender, client, port, replies, pieces)
        used = cpu_seconds() - before
    sitting.record(
        name,
        streams_p99=figures["p99_ms"],
        streams_median=figures["median_ms"],
        streams_rate=figures["rate"],
        streams_cpu=1e6 * used / figures["seen"],
    )


def streams(sitting):
    for name in sitting.turns(sitting.among("harness")):
        measure(sitting, name)
    for name in sitting.among("dbos"):
        measure(sitting, name)
