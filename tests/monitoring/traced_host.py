"""A host with the OpenTelemetry SDK, which is global and so gets a process of its own."""

import json
import sys

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from enactor import ActionFailed, Engine
from support.graphs import line

spans, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))
tracer = trace.get_tracer("host")
app, worker = Engine(sys.argv[1], worker=False), Engine(sys.argv[1])


@worker.action("charge")
def charge(_, ctx):
    with tracer.start_as_current_span("provider"):
        ctx.report_usage(usd=0.5)


@worker.action("ship")
async def ship():
    raise ActionFailed("to 1 Private Street", kind="rejected")


with worker:
    worker.publish(line(charge="charge", ship="ship"))
    with tracer.start_as_current_span("checkout"):
        run = app.start("test")
    worker.wait(run.id)

finished = spans.get_finished_spans()
names = {each.context.span_id: each.name for each in finished}
(scope,) = reader.get_metrics_data().resource_metrics[0].scope_metrics
seen = {
    "run": run.id,
    "parents": {each.name: each.parent and names[each.parent.span_id] for each in finished},
    "spans": {each.name: json.loads(each.to_json()) for each in finished},
    "metrics": {
        each.name: [
            [dict(point.attributes), getattr(point, "value", None) or point.count]
            for point in each.data.data_points
        ]
        for each in scope.metrics
    },
}
print(json.dumps(seen))
