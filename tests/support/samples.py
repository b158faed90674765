"""Small valid files, built on the spot."""

import io
import random
import struct
import tarfile
import zipfile


def pdf(text="A paper", trailer="") -> bytes:
    """One page that shows the text."""
    content = b"BT /F1 14 Tf 50 780 Td <%s> Tj ET" % text.encode().hex().encode()
    font = b"<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>"
    bodies = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count 1 /Kids [3 0 R] /MediaBox [0 0 595 842] >>",
        b"<< /Type /Page /Parent 2 0 R /Resources << /Font << /F1 %s >> >> /Contents 4 0 R >>" % font,
        b"<< /Length %d >>\nstream\n%s\nendstream" % (len(content), content),
    ]
    parts = [b"%PDF-1.7\n", *(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(bodies, 1))]
    *offsets, table_at = (len(b"".join(parts[: n + 1])) for n in range(len(parts)))
    table = b"xref\n0 5\n0000000000 65535 f \n" + b"".join(b"%010d 00000 n \n" % offset for offset in offsets)
    end = b"trailer\n<< /Root 1 0 R /Size 5 %s>>\nstartxref\n%d\n%%%%EOF\n" % (trailer.encode(), table_at)
    return b"".join(parts) + table + end


def locked_pdf() -> bytes:
    """A PDF that asks for a password."""
    key = "ab" * 32
    return pdf(trailer=f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>")


def zip_of(members, method=zipfile.ZIP_DEFLATED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def tar_of(members) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return out.getvalue()


def office(kind) -> bytes:
    """The container of a docx, xlsx, pptx, odt or epub: enough to be recognised, not to be edited."""
    parts = {"docx": "word/document.xml", "xlsx": "xl/workbook.xml", "pptx": "ppt/presentation.xml"}
    if kind in parts:
        return zip_of({"[Content_Types].xml": "<Types/>", parts[kind]: "<main/>"})
    stated = {"odt": "application/vnd.oasis.opendocument.text", "epub": "application/epub+zip"}[kind]
    return zip_of({"mimetype": stated, "content.xml": "<main/>"})


def ole(stream) -> bytes:
    """An OLE container with one stream: a sector for the allocation table, one for the directory, eight of data."""
    free, end, table_sector = -1, -2, -3

    def entry(name, kind, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", encoded, len(encoded), kind, 1, free, free, child, start, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9i109i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0, *[free] * 108
    )
    table = struct.pack("<128i", table_sector, end, *range(3, 10), end, *[free] * 118)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(stream, 2, free, 2, 4096)
    return header + table + directory.ljust(512, b"\0") + b"x" * 4096


def image(kind="png", **options) -> bytes:
    """Noise, in the format that Pillow knows by this name."""
    from PIL import Image

    out = io.BytesIO()
    Image.frombytes("RGB", (32, 32), random.Random(0).randbytes(32 * 32 * 3)).save(out, kind, **options)
    return out.getvalue()
