"""How old records are, on a clock that may be wrong for a while.

A jump forward may be real sleep, so it counts at once. But nothing is deleted or dated anew until
the clock has run for a day without a jump, and so a correction undoes whatever a wrong clock did.
"""

from dataclasses import dataclass

DAY = 86_400.0
LIFETIME = 30 * DAY
_LONGEST_TICK = 3600.0  # a longer pause is sleep, and not running time
_LONGEST_STEP_BACK = 60.0


@dataclass
class Ages:
    now: float = 0.0
    latest: float = 0.0  # the furthest that the clock has been, plus the running time since
    steady: float = 0.0  # running time since the last jump
    leapt_from: float = 0.0  # where the clock was before a jump forward that is not yet trusted

    def tick(self, now: float) -> bool:
        """Take the clock's reading, and say whether it has jumped."""
        passed, self.now = now - self.now, now
        running = passed if 0 < passed <= _LONGEST_TICK else 0.0
        jumped = not -_LONGEST_STEP_BACK <= passed <= DAY
        self.steady = 0.0 if jumped else self.steady + running
        if self.trusted:
            self.leapt_from = 0.0
        elif now > self.latest + DAY:
            self.leapt_from = self.leapt_from or self.latest
        self.latest = max(now, self.latest + running)
        return jumped

    @property
    def trusted(self) -> bool:
        return self.steady >= DAY

    @property
    def is_behind(self) -> bool:
        return self.latest - self.now > _LONGEST_STEP_BACK

    @property
    def today(self) -> int:
        return int(self.now // DAY)

    def born(self, age: float) -> float:
        """When a record of that age was signed. A clock that is behind does not make it older."""
        return self.latest - age

    def age(self, born: float) -> int:
        return min(max(0, round(self.now - born)), 2**32 - 1)

    def settle(self) -> float:
        """By how much to move the dates after `now`, if a clock that went back is right.

        It is, once it is trusted, or if it only took back a jump forward.
        """
        if not (self.trusted or 0 < self.leapt_from <= self.now):
            return 0.0
        shift, self.latest = self.now - self.latest, self.now
        return shift
