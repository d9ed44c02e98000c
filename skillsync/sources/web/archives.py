"""A downloaded archive, told by its first bytes and never by its name."""

from skillsync.content.archive import Archive
from skillsync.content.tars import TarArchive, is_tar
from skillsync.content.zips import ZipArchive
from skillsync.errors import ContentError
from skillsync.sources.web.downloads import is_web_page


def open_archive(data: bytes) -> Archive:
    if is_web_page(data):
        raise ContentError(
            "the download is a web page, not an archive",
            hint="give the file's own URL, one that needs no sign-in",
            code="bad-archive",
        )
    return TarArchive(data) if is_tar(data) and not data.startswith(b"PK\3\4") else ZipArchive(data)
