"""What gossip has cost and how it has gone, for the status and for Prometheus."""

import logging
import time
from collections import Counter
from dataclasses import dataclass, field

log = logging.getLogger("swarmix")

_QUIET_SECONDS = 600


@dataclass
class Traffic:
    bytes_sent: int = 0
    bytes_received: int = 0
    exchanges: Counter[str] = field(default_factory=Counter)  # our own, by outcome
    answered: int = 0
    refused: Counter[str] = field(default_factory=Counter)  # by reason
    _logged: dict[str, float] = field(default_factory=dict)

    def warn(self, kind: str, message: str, *, bug: bool = False) -> None:
        """One line of a kind now and then, however often others provoke it."""
        now = time.monotonic()
        if now - self._logged.get(kind, -_QUIET_SECONDS) >= _QUIET_SECONDS:
            self._logged[kind] = now
            log.warning("%s", message, exc_info=bug)

    def refuse(self, reason: str, sender: str) -> None:
        self.refused[reason] += 1
        self.warn(f"refused {reason}", f"Refused gossip from {sender}: {reason}.")
