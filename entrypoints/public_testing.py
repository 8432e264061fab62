"""Test your workflows on the real engine, with a virtual clock and scripted actions."""

from enactor.entrypoints.testing.rehearsal import Rehearsal
from enactor.entrypoints.testing.stubs import Stub, StubCall, lost_reply, timed_out

__all__ = ["Rehearsal", "Stub", "StubCall", "lost_reply", "timed_out"]
