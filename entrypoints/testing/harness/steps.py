"""What can be done to a trial. Steps are plain values, and any list of them can be applied.

A step that finds nothing to act on does nothing, so that leaving one out never spoils the rest.
"""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, TypeAlias, assert_never

from ....application.commit import StorageUnavailable
from ....application.nodes.replies import ActionFailed
from ..stubs import lost_reply
from .process import Moment, Target
from .requests import Kind

if TYPE_CHECKING:
    from .trial import Trial

Fault = Literal["crash", "stall", "lose", "hang", "cut off", "shut down", "busy", "reject"]


@dataclass(frozen=True, slots=True)
class Strike:
    """Go on until some process reaches a target, and have a fault befall it there."""

    fault: Fault
    at: Target
    skip: int = 0  # such moments that are let past first

    def apply(self, trial: "Trial") -> None:
        if moment := trial.run_to(self.at, self.skip):
            self._befall(trial, moment)

    def _befall(self, trial: "Trial", moment: Moment) -> None:
        cluster, process, tell = trial.cluster, moment.process, trial.story.tell
        who, before = process.name.capitalize(), self.at.startswith("before")
        when = f"just {'before' if before else 'after'} {moment.about}"
        what = f"{'request for' if before else 'reply to'} {moment.about} by {process.name}"
        match self.fault:
            case "crash":
                tell(f"{who} crashes {when}.")
                cluster.crash(process)
            case "stall":
                tell(f"{who} stalls {when}.")
                process.stalled = True
            case "cut off":
                tell(f"{who} loses the database {when}.")
                process.cut_off = True
            case "shut down":
                tell(f"{who} is told to shut down {when}.")
                cluster.shut_down(process)
            case "hang":
                tell(f"The {what} is held up.")
                moment.held = True
            case "lose":
                tell(f"The {what} is lost.")
                lost = lost_reply() if moment.is_call else StorageUnavailable("no answer came")
                cluster.release(moment, lost)
            case "busy" | "reject":
                for_now = self.fault == "busy"
                tell(f"The provider refuses {moment.about}, for {'now' if for_now else 'good'}.")
                cluster.release(moment, ActionFailed("the provider refused", retryable=for_now))
            case _:
                assert_never(self.fault)


@dataclass(frozen=True, slots=True)
class Reach:
    """Go on until some process reaches a target, so that what follows races with it."""

    at: Target
    skip: int = 0

    def apply(self, trial: "Trial") -> None:
        trial.run_to(self.at, self.skip)


@dataclass(frozen=True, slots=True)
class Ask:
    """Send a request, and do not wait for its answer, so that it races with what follows."""

    kind: Kind
    which: int = 0
    via: int = 0
    gladly: bool = True

    def apply(self, trial: "Trial") -> None:
        if wishes := trial.people.wishes(self.kind, gladly=self.gladly):
            trial.people.ask(wishes[self.which % len(wishes)], trial.cluster.members[self.via])


@dataclass(frozen=True, slots=True)
class AskAgain:
    which: int = 0  # counting back from the latest
    via: int = 0

    def apply(self, trial: "Trial") -> None:
        if requests := trial.people.requests:
            requests[-1 - self.which % len(requests)].send(trial.cluster.members[self.via])


@dataclass(frozen=True, slots=True)
class Proceed:
    """Let some moments pass, but no time."""

    moments: int

    def apply(self, trial: "Trial") -> None:
        next(islice(trial.moments(seconds=0), self.moments, None), None)


@dataclass(frozen=True, slots=True)
class Wait:
    seconds: int

    def apply(self, trial: "Trial") -> None:
        if self.seconds:
            trial.run_for(self.seconds)


@dataclass(frozen=True, slots=True)
class ReachTimer:
    """Stop at the very moment of the next timer, so that what follows races with it."""

    def apply(self, trial: "Trial") -> None:
        trial.leap_to_timer()


@dataclass(frozen=True, slots=True)
class JumpClocks:
    """Leases lapse in the database, while their holders believe that they last."""

    seconds: int

    def apply(self, trial: "Trial") -> None:
        trial.story.tell(f"All clocks jump {self.seconds} s ahead.")
        trial.cluster.time.jumped += self.seconds


@dataclass(frozen=True, slots=True)
class SkewClock:
    seconds: int
    via: int = 0

    def apply(self, trial: "Trial") -> None:
        process = trial.cluster.members[self.via].process
        way = "ahead" if self.seconds > 0 else "behind"
        trial.story.tell(f"The clock of {process.name} is now {abs(self.seconds)} s {way}.")
        process.skew_seconds = self.seconds


@dataclass(frozen=True, slots=True)
class LoseWakeUps:
    def apply(self, trial: "Trial") -> None:
        trial.story.tell("From now on, wake-ups are lost.")
        trial.cluster.wake_ups.losing = True


@dataclass(frozen=True, slots=True)
class RepeatWakeUps:
    def apply(self, trial: "Trial") -> None:
        trial.story.tell("All wake-ups so far come again, in any order.")
        trial.cluster.wake_ups.repeat()


@dataclass(frozen=True, slots=True)
class Recover:
    def apply(self, trial: "Trial") -> None:
        trial.recover()


Step: TypeAlias = (
    Strike
    | Reach
    | Ask
    | AskAgain
    | Proceed
    | Wait
    | ReachTimer
    | JumpClocks
    | SkewClock
    | LoseWakeUps
    | RepeatWakeUps
    | Recover
)
