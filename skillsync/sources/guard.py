"""Who may be contacted. The pool asks before each source, and a client before it goes elsewhere."""

from skillsync.sources.source import Source


class Guard:
    """Allows everything. A policy overrides that."""

    def restricts(self, source: Source) -> bool:
        """Whether it matters where this source redirects to."""
        return False

    def check(self, source: Source, url: str = "") -> None:
        """Raise unless the source may be contacted, or may send us on to `url`."""
