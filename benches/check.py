"""Times `Gate.check` from Python, beside `json.dumps` of the same input. Use a release wheel."""

import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from clarigate import Gate

TOOLS = json.loads((Path(__file__).parents[1] / "examples/tools.json").read_text())
ROUNDS = 200


def calling(name: str, arguments: dict[str, str]) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"id": name, "function": function}]}


def conversation(lookups: int, customer: int) -> list[dict[str, Any]]:
    """Each customer's messages differ, so that no cache holds them."""
    messages: list[dict[str, Any]] = []
    for lookup in range(lookups):
        order = f"B-{customer}{lookup:03}"
        items = [{"sku": f"K{lookup}{item:02}", "price": 9.5 + item} for item in range(25)]
        result = json.dumps({"order": order, "status": "packed", "items": items})
        messages += [
            {"role": "user", "content": f"Where is order {order}?"},
            calling("lookup_order", {"order_number": order}),
            {"role": "tool", "tool_call_id": "lookup_order", "content": result},
        ]
    said = {"role": "user", "content": f"Rebook order A-{customer} for 15 January 2031."}
    call = calling("rebook_order", {"order_id": f"A-{customer}", "new_date": "2031-01-15"})
    return [*messages, said, call]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def on_threads(count: int, work: Callable[[Any], object], cases: list[Any]) -> None:
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(work, cases))


def main() -> None:
    print("input     first read  read before  json.dumps  two threads over one")
    for lookups in (1, 80):
        cases = [conversation(lookups, 1000 + customer) for customer in range(ROUNDS)]
        check = partial(Gate().check, tools=TOOLS)
        assert check(conversation(lookups, 999)).outcome == "deliver"
        times = [[seconds(work, case) for work in (check, check, json.dumps)] for case in cases]
        first, again, dumps = (1000 * statistics.median(each) for each in zip(*times, strict=True))
        one, two = (
            seconds(on_threads, count, partial(Gate().check, tools=TOOLS), cases * 3)
            for count in (1, 2)
        )
        size = len(json.dumps([cases[0], TOOLS])) / 1000
        print(f"{size:3.0f} KB {first:10.2f} ms {again:9.2f} ms {dumps:8.2f} ms {one / two:12.1f}x")


if __name__ == "__main__":
    main()
