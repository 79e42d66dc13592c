"""An exchange, as its caller sees it. The peer that is called keeps no state between requests.

    OPENING ──▶ FOLLOWING ──▶ CLOSING ──▶ DONE

An answer leads to the next state if there is more to say, and straight to DONE if not: between
settled peers, one round trip is all. From any state, no answer or a refused one leads to FAILED.
"""

from dataclasses import dataclass
from enum import IntEnum

from peer.gossip.partners import Partner
from peer.gossip.wire import Message


class State(IntEnum):
    """The first three are also the `step` of the request that is out."""

    OPENING = 0  # each side says what it holds and wants
    FOLLOWING = 1  # the caller pushes, and asks for the versions that it lacks
    CLOSING = 2  # the caller sends what the last answer asked for
    DONE = 3
    FAILED = 4


@dataclass
class Exchange:
    partner: Partner
    request: Message | None  # the one to send in this state; None once it is over
    state: State = State.OPENING

    @property
    def may_continue(self) -> bool:
        return self.state < State.CLOSING

    def advance(self, request: Message | None) -> None:
        self.request = request
        self.state = State(self.state + 1) if request else State.DONE

    def fail(self) -> None:
        self.request, self.state = None, State.FAILED
