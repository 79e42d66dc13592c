"""Prepares an edition, from standard input to standard output: see `Editions.open`."""

import sys

from peer.service.edition import Content

if __name__ == "__main__":
    sys.stdout.buffer.write(Content.decode(sys.stdin.buffer.read(), sys.argv[1]).prepared())
