"""What each pin's source says of its licence. No installed copy has a licence file from above."""

from pathlib import Path

from skillsync.content.licences import Terms
from skillsync.content.listing import digest
from skillsync.formats.entry import Entry
from skillsync.store.notes import Notes


class KnownTerms:
    """A note for each pin, and one for each text. A lost or damaged one costs a download."""

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)
        self._recent: dict[object, Terms] = {}
        self._texts: dict[str, bytes] = {}  # so that many skills share one

    def get(self, entry: Entry) -> Terms | None:
        key = _key(entry)
        if key in self._recent:
            return self._recent[key]
        note = self.notes.get(key)
        if note is None:
            return None
        stated, hashes = note
        for hash in set(hashes.values()) - self._texts.keys():
            if (text := self.notes.get(hash)) is None:
                return None
            self._texts[hash] = text.encode("latin-1")
        return Terms(stated, {path: self._texts[hash] for path, hash in hashes.items()})

    def put(self, entry: Entry, terms: Terms) -> None:
        hashes = {path: digest(data) for path, data in terms.files.items()}
        for path, hash in hashes.items():
            if hash not in self._texts:
                self._texts[hash] = terms.files[path]
                self.notes.put(hash, terms.files[path].decode("latin-1"))
        self.notes.put(_key(entry), [terms.stated, hashes])
        self._recent[_key(entry)] = Terms(terms.stated, {x: self._texts[hashes[x]] for x in hashes})


def _key(entry: Entry) -> object:
    return entry.source.identity, entry.revision, entry.upstream
