"""The attachments of conversations, served so that none can act as a page."""

from urllib.parse import quote

from starlette.responses import Response

from pgharness.console.visit import Visit, absent, page
from pgharness.records import Row

# A browser shows these as pictures, whatever is in them.  Anything else is a download.
PICTURES = {"image/png", "image/jpeg", "image/gif", "image/webp"}


async def describe_files(visit: Visit, messages: list[Row]) -> dict[int, Row]:
    ids = [id for message in messages for id in message["attachments"]]
    if not ids:
        return {}
    files = await visit.rows(
        "SELECT id, name, size, media_type = ANY (%(pictures)s) AS is_picture"
        " FROM harness.attachments WHERE id = ANY (%(ids)s::bigint[])",
        ids=ids,
        pictures=list(PICTURES),
    )
    return {file["id"]: file for file in files}


async def show_file(visit: Visit) -> Response:
    file = await visit.row(
        "SELECT name, media_type, content FROM harness.attachments WHERE id = %(id)s::bigint",
        id=visit.id,
    )
    if file is None:
        raise absent(f"file {visit.id}")
    disposition = "inline" if file["media_type"] in PICTURES else "attachment"
    name = quote(file["name"] or f"file-{visit.id}", safe="")
    return Response(
        file["content"],
        media_type=file["media_type"],
        headers={
            "Content-Disposition": f"{disposition}; filename*=UTF-8''{name}",
            "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
        },
    )


ROUTES = [page("/files/{id:int}", show_file)]
