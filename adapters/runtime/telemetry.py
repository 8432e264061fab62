"""The Telemetry port on the OpenTelemetry API. The host chooses the SDK, or has none."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic

from opentelemetry import metrics, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ...application.ports import Attributes, Span
from ...domain.refusals import EnactorError

_NAME = "enactor"
_W3C = TraceContextTextMapPropagator()
_LOOK_EVERY_SECONDS = 0.05
_BUCKETS_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600, 3_600, 86_400)


class OpenTelemetry:
    def __init__(self) -> None:
        self._tracer = trace.get_tracer(_NAME)
        self._tracing = self._measuring = False
        self._looked_at = -_LOOK_EVERY_SECONDS

    def is_tracing(self) -> bool:
        self._look_for_an_sdk()
        return self._tracing

    def is_measuring(self) -> bool:
        self._look_for_an_sdk()
        return self._measuring

    @contextmanager
    def span(self, name: str, attributes: Attributes, parent: str | None = None) -> Iterator[Span]:
        """It records only the kind of an error, since a message may hold users' data."""
        with self._tracer.start_as_current_span(
            name,
            _W3C.extract({"traceparent": parent}) if parent else None,
            attributes=_named(attributes),
            record_exception=False,
            set_status_on_exception=False,
        ) as current:
            span = _Span(current)
            try:
                yield span
            except Exception as error:
                span.fail(error.kind if isinstance(error, EnactorError) else "error")
                raise

    def current_trace(self) -> str | None:
        carrier: dict[str, str] = {}
        _W3C.inject(carrier)
        return carrier.get("traceparent")

    def count(self, name: str, amount: float, attributes: Attributes) -> None:
        _counter(name).add(amount, _named(attributes))

    def time(self, name: str, seconds: float, attributes: Attributes) -> None:
        _histogram(name).record(max(seconds, 0), _named(attributes))

    def _look_for_an_sdk(self) -> None:
        """A host may set one up at any time, but asking at every step would cost."""
        if (now := monotonic()) - self._looked_at >= _LOOK_EVERY_SECONDS:
            self._looked_at = now
            self._tracing = _is_real(trace.get_tracer_provider())
            self._measuring = _is_real(metrics.get_meter_provider())


class _Span:
    def __init__(self, span: trace.Span) -> None:
        self._span = span

    def fail(self, kind: str) -> None:
        self._span.set_attribute("error.type", kind)
        self._span.set_status(trace.StatusCode.ERROR)


def _is_real(provider: object) -> bool:
    """The API's own providers only stand in."""
    return not type(provider).__module__.startswith(
        ("opentelemetry.trace", "opentelemetry.metrics")
    )


def _named(attributes: Attributes) -> Attributes:
    return {f"{_NAME}.{name}": value for name, value in attributes.items()}


@cache
def _counter(name: str) -> metrics.Counter:
    return metrics.get_meter(_NAME).create_counter(f"{_NAME}.{name}")


@cache
def _histogram(name: str) -> metrics.Histogram:
    return metrics.get_meter(_NAME).create_histogram(
        f"{_NAME}.{name}", unit="s", explicit_bucket_boundaries_advisory=_BUCKETS_SECONDS
    )
