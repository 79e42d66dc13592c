"""The HTTP heads around an envelope, so that the daemon and the simulator count the same bytes."""

SERVER = "swarmix"

_REQUEST = len("POST / HTTP/1.1\r\nHost: \r\nContent-Length: \r\nConnection: close\r\n\r\n")
_RESPONSE = len(
    f"HTTP/1.1 200 OK\r\nServer: {SERVER}\r\nContent-Length: \r\n"
    "Content-Type: application/octet-stream\r\nDate: Sat, 01 Jan 2000 00:00:00 GMT\r\n"
    "Connection: close\r\n\r\n"
)


def request_size(envelope: int, address: str) -> int:
    return _REQUEST + len(address) + len(str(envelope)) + envelope


def response_size(envelope: int) -> int:
    return _RESPONSE + len(str(envelope)) + envelope
