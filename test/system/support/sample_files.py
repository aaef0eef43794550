"""Small images and PDFs.  All but the PNG have only the parts that say what they are."""

import struct
import zlib


def png(width=2, height=2, padding=0):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    rows = zlib.compress(bytes(height * (1 + (width + 7) // 8)))
    chunks = [(b"IHDR", header), (b"paDd", bytes(padding)), (b"IDAT", rows), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks)


def jpeg(width=2, height=2):
    """As from a camera, with a thumbnail before the picture."""

    def segment(kind, data):
        return bytes([0xFF, kind]) + struct.pack(">H", len(data) + 2) + data

    def frame(width, height):
        return segment(0xC2, struct.pack(">BHHB", 8, height, width, 1) + b"\x01\x11\x00")

    exif = segment(0xE1, b"Exif\0\0\xff\xd8" + frame(160, 120))
    return b"\xff\xd8" + exif + segment(0xC4, bytes(17)) + frame(width, height) + b"\xff\xd9"


def gif(width=2, height=2):
    return b"GIF89a" + struct.pack("<HH", width, height) + b"\0\0\0;"


def webp(width=2, height=2, kind=b"VP8 "):
    data = {
        b"VP8 ": b"\0\0\0\x9d\x01\x2a" + struct.pack("<HH", width, height),
        b"VP8L": b"\x2f" + struct.pack("<I", (width - 1) | (height - 1) << 14),
        b"VP8X": bytes(4) + (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little"),
    }[kind]
    return (
        b"RIFF"
        + struct.pack("<I", len(data) + 12)
        + b"WEBP"
        + kind
        + struct.pack("<I", len(data))
        + data
    )


def heic():
    return b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"


def pdf(pages=1, compressed=False):
    """With `compressed`, the pages are in an object stream."""
    numbers = range(3, 3 + pages)
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]>>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d >>" % (kids, pages),
    ]
    if compressed:
        index = b"".join(b"%d %d " % (n, i * len(page)) for i, n in enumerate(numbers))
        data = zlib.compress(index + page * pages)
        head = b"<</Type/ObjStm/N %d/First %d/Filter/FlateDecode/Length %d>>" % (
            pages,
            len(index),
            len(data),
        )
        objects.append(head + b"\nstream\r\n" + data + b"\nendstream")
    else:
        objects += [page] * pages
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % (n + 1, o) for n, o in enumerate(objects))
    return b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF\n"
