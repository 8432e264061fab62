"""Run Enactor's worker inside the `dramatiq` processes that you already have."""

from enactor.entrypoints.worker.guest import install

__all__ = ["install"]
