"""Two weeks of follow-up reminders for three customers, on a virtual clock."""

from pathlib import Path

from enactor.testing import Rehearsal


def main() -> None:
    with Rehearsal() as engine:

        @engine.action("mail.send")
        def send(params: dict[str, str]) -> None:
            print(f"{engine.now:%a %d %b %H:%M} UTC, to {params['to']}: {params['text']}")

        engine.publish(Path(__file__).with_name("follow-up.yaml"))
        runs = {
            customer: engine.start("follow-up", {"customer": customer, "quote": quote})
            for quote, customer in enumerate(["north", "south", "west"], start=1)
        }
        engine.advance("1d")
        engine.emit("order.placed", {"quote": 1})
        engine.advance("4d")
        engine.emit("customer.replied", {"customer": "south"})
        engine.advance("9d")
        for customer, started in runs.items():
            run = engine.get(started.id)
            print(f"{customer}: {run.status}", *run.output)


if __name__ == "__main__":
    main()
