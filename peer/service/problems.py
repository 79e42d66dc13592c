"""What is wrong with a peer right now, by cause. The status shows them."""

import logging

log = logging.getLogger("swarmix")


class Problems(dict[str, str]):
    def report(self, cause: str, message: str) -> None:
        """It is logged once, for as long as it stays the same."""
        if self.get(cause) != message:
            log.error("%s", message)
        self[cause] = message

    def solve(self, cause: str) -> None:
        self.pop(cause, None)
