"""Reads what a remote said from git's logs of HTTP headers and of protocol packets.

Git exits with the same code whatever went wrong, and its messages are for people. The logs hold
the server's own words, in the formats of RFC 9110 and gitprotocol-pack(5).
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_FLUSH = b"0000"
_END_OF_REPLY = (_FLUSH, b"0002")
# Git's HTTP helper and a local server write to the same log, under other names.
_CLIENTS = (b"fetch", b"fetch-pack", b"ls-remote", b"sideband")
_PACKET = re.compile(rb"packet: +([\w-]+)([<>]) (.*)")
# Version 2 adds the attributes. Version 0 has a line `NAME^{}`, and `\0` before its capabilities.
_REF = re.compile(rb"([0-9a-f]{40,64}) (.+?)(?:\\0.*| .*?peeled:([0-9a-f]+).*| .*)?")
# A byte that is not ASCII is logged in octal, with 32 bits where C's `char` is signed.
_ESCAPED_BYTE = re.compile(rb"\\(37777777[67][0-7]{2}|[23][0-7]{2})")

_CONNECTED = re.compile(r"== Info: (Connected|Established connection) to ")
_REQUEST = re.compile(r"=> Send header: ([A-Z]+) \S+ HTTP/")
_STATUS = re.compile(r"<= Recv header: HTTP/\S+ (\d{3})")
_HEADER = re.compile(r"<= Recv header: ([\w-]+): *([ -~]*)\s*$")
_DENIED = (401, 403, 404, 407)
_NOT_UNDERSTOOD = (400, 501)


class _HttpReply(NamedTuple):
    """The reply to git's last HTTP request."""

    method: str  # empty if git sent no request
    status: int  # 0 if no reply came
    headers: dict[str, str]  # by lower-case name
    was_connected: bool


class Failure(NamedTuple):
    """Why a request failed. If nothing is set, the server was not reached."""

    status: int = 0  # an HTTP status that is not a success
    retry_after: str = ""
    location: str = ""  # where it was redirected to, as the server wrote it
    # The server turned the request down, or its whole reply shows that it cannot serve it.
    is_refusal: bool = False
    was_cut_off: bool = False

    @property
    def may_need_a_prompt(self) -> bool:
        """Whether a password or passphrase could help. Ssh leaves no sign of why it failed."""
        return self.status in _DENIED or self == Failure()


class RefList(NamedTuple):
    tips: dict[str, str]  # by full name; for a tag, the commit and not the tag object
    is_complete: bool  # the server's protocol is too old for prefixes, so it sent every ref


class _Packet(NamedTuple):
    program: bytes
    is_received: bool
    data: bytes


def trace_variables(http_log: Path, packet_log: Path) -> dict[str, str]:
    """Return the variables that make git write the two logs. Neither gets any content."""
    return {
        "GIT_TRACE_CURL": str(http_log),
        "GIT_TRACE_CURL_NO_DATA": "1",
        "GIT_TRACE_REDACT": "1",
        "GIT_TRACE_PACKET": str(packet_log),
    }


def read_failure(http_log: Path, packet_log: Path) -> Failure:
    reply = _read_http_reply(http_log)
    if reply.status >= 300:
        return Failure(
            reply.status,
            reply.headers.get("retry-after", ""),
            reply.headers.get("location", "").strip(),
            is_refusal=reply.method == "POST" and reply.status in _NOT_UNDERSTOOD,
        )
    if reply.was_connected and not reply.status:
        return Failure(was_cut_off=True)

    last = _last_packet(packet_log)
    if last is None:
        is_smart = reply.headers.get("content-type", "").startswith("application/x-git-")
        is_dumb = reply.method == "GET" and not is_smart  # it serves only files
        return Failure(is_refusal=is_dumb, was_cut_off=reply.was_connected and not is_dumb)
    is_whole = last.is_received and (last.data in _END_OF_REPLY or last.data.startswith(b"ERR "))
    return Failure(is_refusal=is_whole, was_cut_off=not is_whole)


def _read_http_reply(http_log: Path) -> _HttpReply:
    method, status, was_connected = "", 0, False
    headers: dict[str, str] = {}
    for data in _read_lines(http_log):
        line = data.decode("latin-1")
        if found := _HEADER.search(line):
            headers[found[1].lower()] = found[2]
        elif found := _STATUS.search(line):
            status, headers = int(found[1]), {}
        elif found := _REQUEST.search(line):
            method, status, headers, was_connected = found[1], 0, {}, True
        elif _CONNECTED.search(line):
            was_connected = True
    return _HttpReply(method, status, headers, was_connected)


def read_refs(packet_log: Path) -> RefList | None:
    """Return None if the log has no list, as with a server that speaks only dumb HTTP."""
    tips, has_list, is_complete = {}, False, True
    for packet in _read_packets(packet_log):
        has_list |= packet.data == _FLUSH
        is_complete &= not packet.data.startswith(b"ref-prefix ")
        found = _REF.fullmatch(packet.data) if packet.is_received else None
        if found:
            oid, escaped, peeled = found.groups()
            name = _ESCAPED_BYTE.sub(lambda byte: bytes([int(byte[1], 8) & 0xFF]), escaped)
            tips[name.decode(errors="replace").removesuffix("^{}")] = (peeled or oid).decode()
    return RefList(tips, is_complete) if has_list else None


def _last_packet(packet_log: Path) -> _Packet | None:
    """Return the last packet of the conversation, not counting the flush with which git hangs up.

    With version 0 over HTTP, git may give up before any program but its helper has seen a packet.
    """
    last_of_client = last_of_helper = None
    for packet in _read_packets(packet_log):
        if not packet.is_received and packet.data in _END_OF_REPLY:
            continue
        if packet.program in _CLIENTS:
            last_of_client = packet
        else:
            last_of_helper = packet
    return last_of_client or last_of_helper


def _read_packets(packet_log: Path) -> Iterator[_Packet]:
    for line in _read_lines(packet_log):
        if found := _PACKET.search(line):
            yield _Packet(found[1], found[2] == b"<", found[3])


def _read_lines(log: Path) -> Iterator[bytes]:
    if log.exists():
        with log.open("rb") as lines:
            yield from lines
