import socket
from urllib.parse import urlsplit

UPGRADE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def test_bolt_takes_the_websocket_that_neo4j_browser_opens(neo4j_server):
    address = urlsplit(neo4j_server.uri)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(UPGRADE)
        assert connection.makefile("rb").readline().startswith(b"HTTP/1.1 101")
