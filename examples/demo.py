"""Three orders meet a busy warehouse and a bank that loses a reply. Nobody is charged twice."""

import json
import tempfile
import time
from pathlib import Path

from pydantic import BaseModel

from enactor import ActionContext, ActionFailed, Engine, action
from enactor.entrypoints.cli.output import Output

HERE = Path(__file__).parent


class Charge(BaseModel):
    order: int
    total: float
    discount_percent: int


class Receipt(BaseModel):
    order: int
    charged: float


bank_statement: list[tuple[str, Receipt]] = []


@action("stock.reserve", effect="idempotent")
def reserve(params: dict[str, int], ctx: ActionContext) -> None:
    time.sleep(0.2)
    if params["order"] == 1 and ctx.attempt == 1:
        raise ActionFailed("the warehouse is busy", kind="unavailable", retryable=True)


@action("billing.charge")
def charge(params: Charge, ctx: ActionContext) -> Receipt:
    time.sleep(0.2)
    receipt = Receipt(
        order=params.order, charged=params.total * (1 - params.discount_percent / 100)
    )
    bank_statement.append((ctx.idempotency_key, receipt))
    if params.order == 2:
        raise ConnectionResetError("the bank's reply was lost")
    return receipt


def main() -> None:
    screen = Output(wants_json=False)
    orders = [json.loads(line) for line in (HERE / "orders.jsonl").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder, Engine(f"sqlite:///{folder}/demo.db") as engine:
        engine.register(reserve, charge)
        engine.publish(HERE / "orders.yaml")

        print("1. Three orders go in. The warehouse turns one away at first, and it is retried.\n")
        run = screen.follow(engine, engine.start("orders", orders).id, timeout_seconds=30)
        screen.show_run(run)

        print("\n2. One charge got no reply, so Enactor neither retries it nor calls it failed.")
        print("   The bank's statement has it, so we say so, and the run goes on.\n")
        (doubt,) = run.unknown
        receipt = dict(bank_statement)[doubt.idempotency_key]
        run = engine.reconcile(run.id, happened=True, result=receipt, reason="on the statement")
        screen.show_run(screen.follow(engine, run.id, timeout_seconds=30))

    print(f"\n{len(orders)} orders, {len(bank_statement)} charges at the bank.")


if __name__ == "__main__":
    main()
