"""What the tests of webhooks, Slack and traces share: receivers on the `books` service."""

import base64
import json
from dataclasses import dataclass

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from cluster import wait_until
from run_support import define
from stub_model import listed


def set_mapping(db, server, **options):
    db.execute(f"DROP USER MAPPING IF EXISTS FOR PUBLIC SERVER {server}")
    if options:
        db.execute(f"CREATE USER MAPPING FOR PUBLIC SERVER {server} OPTIONS ({listed(options)})")


def define_server(db, api, url, /, **mapping):
    """A server named for its API, which every role may use."""
    db.execute(
        f"""CREATE SERVER {api} FOREIGN DATA WRAPPER harness OPTIONS (api '{api}', url '{url}');
            GRANT USAGE ON FOREIGN SERVER {api} TO PUBLIC"""
    )
    set_mapping(db, api, **mapping)


def define_hook(db, server, *events, **options):
    define(
        db, "hook", server, server=server, **({"events": list(events)} if events else {}), **options
    )


def settled(db, count=1):
    """The deliveries, once there are so many and none is pending."""

    def all_ended():
        rows = db.records("SELECT * FROM harness.deliveries ORDER BY id")
        return len(rows) >= count and all(row["status"] != "pending" for row in rows) and rows

    return wait_until(all_ended, message=f"{count} deliveries to end")


def first_error(db):
    query = "SELECT error FROM harness.deliveries WHERE error IS NOT NULL ORDER BY id DESC"
    return wait_until(lambda: db.column(query), message="a delivery to fail")[0]


def everything_kept(db):
    """The text of all the extension's tables, and of the server's log."""
    tables = db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'harness'")
    rows = [db.column(f"SELECT t::text FROM harness.{table} t") for table in tables]
    return repr(rows) + db.cluster.log()


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(element) for element in value.array_value.values]
    return getattr(value, kind)


def attributes(owner):
    keys = [attribute.key for attribute in owner.attributes]
    assert len(set(keys)) == len(keys), keys
    return {attribute.key: plain(attribute.value) for attribute in owner.attributes}


@dataclass
class Span:
    proto: object
    resource: dict

    def __getattr__(self, name):
        value = getattr(self.proto, name)
        return value.hex() if isinstance(value, bytes) else value

    def __getitem__(self, key):
        return attributes(self.proto)[key]

    def get(self, key):
        return attributes(self.proto).get(key)


def parse_spans(body):
    """The spans of one request. OTLP/JSON departs from Protocol Buffers' own only in its ids."""
    document = json.loads(body)
    [resource_spans] = document["resourceSpans"]
    [scope_spans] = resource_spans["scopeSpans"]
    for span in scope_spans["spans"]:
        assert isinstance(span["kind"], int) and isinstance(span["startTimeUnixNano"], str)
        for key, size in {"traceId": 16, "spanId": 8, "parentSpanId": 8}.items():
            if key in span:
                raw = bytes.fromhex(span[key])
                assert len(raw) == size and any(raw)
                span[key] = base64.b64encode(raw).decode()

    request = ParseDict(document, ExportTraceServiceRequest(), ignore_unknown_fields=False)
    [parsed] = ExportTraceServiceRequest.FromString(request.SerializeToString()).resource_spans
    return [Span(span, attributes(parsed.resource)) for span in parsed.scope_spans[0].spans]
