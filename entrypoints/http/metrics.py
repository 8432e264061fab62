"""One tenant's figures in Prometheus's format.

They are read from the database, so every server gives the same. The host's registry is untouched.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ...application.views.administration import Stats, UsageReport

MEDIA_TYPE = "text/plain; version=0.0.4"


def exposition(stats: Stats, report: UsageReport) -> bytes:
    return generate_latest(_Figures(stats, report))


@dataclass(frozen=True)
class _Figures(Collector):
    stats: Stats
    report: UsageReport

    def collect(self) -> Iterator[Metric]:
        stats, queues = self.stats, self.stats.queues
        oldest = {q.queue: q.oldest_queued_at.timestamp() for q in queues if q.oldest_queued_at}
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        for kind, name, meaning, label, values in (
            (gauge, "runs", "Runs that have not ended", "status", stats.unfinished),
            (counter, "runs_finished", "Runs that have ended", "status", stats.finished),
            (gauge, "queue_queued", "Queued runs", "queue", {q.queue: q.queued for q in queues}),
            (gauge, "queue_running", "Running runs", "queue", {q.queue: q.running for q in queues}),
            (gauge, "queue_oldest_timestamp_seconds", "Its oldest queued run", "queue", oldest),
            (counter, "usage", "What attempts have used", "unit", self.report.usage),
        ):
            yield self._labelled(kind(f"enactor_{name}", meaning, labels=["tenant", label]), values)
        doubts = gauge("enactor_runs_unknown", "Runs with an unknown outcome", labels=["tenant"])
        doubts.add_metric([self.report.tenant], stats.runs_with_unknown_outcomes)
        yield doubts
        yield gauge("enactor_workers", "Live workers, for all tenants", stats.workers)

    def _labelled(
        self, family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]
    ) -> Metric:
        for label, value in values.items():
            family.add_metric([self.report.tenant, label], value)
        return family
