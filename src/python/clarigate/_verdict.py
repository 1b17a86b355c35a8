"""What a check returns."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypedDict, cast

Outcome = Literal["pass", "deliver", "ask", "escalate", "retry", "deny", "reject"]


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: str


class Fault(TypedDict):
    call: int
    path: str
    rule: str
    detail: str


class Verdict(Mapping[str, Any]):
    """What to do with a reply's calls. It is true only if they may run.

    As a mapping, it is the check route's reply.
    """

    def __init__(self, members: Mapping[str, Any]) -> None:
        self._members = members

    @property
    def outcome(self) -> Outcome:
        return cast(Outcome, self["outcome"])

    @property
    def allowed(self) -> bool:
        """The calls may run: the outcome is `deliver` or `pass`."""
        return bool(self["allowed"])

    @property
    def text(self) -> str:
        """What to tell the person, or for `retry` the model. Empty if the calls may run."""
        return self["text"] or ""

    @property
    def tool_result(self) -> str:
        """What to record as the result of a held call that stays in the history."""
        return self["tool_result"] or ""

    @property
    def calls(self) -> list[ToolCall]:
        """The calls to run, with any slips of form mended. Empty if they are held."""
        return list(self["calls"])

    @property
    def faults(self) -> list[Fault]:
        """Why the calls were held."""
        return list(self["faults"])

    @property
    def task(self) -> str | None:
        return self.get("task")

    @property
    def pending(self) -> dict[str, str] | None:
        """What was asked for, on `ask` and `escalate`."""
        return self.get("pending")

    @property
    def evidence(self) -> list[dict[str, Any]]:
        """The words that each delivered value came from."""
        return list(self.get("evidence", []))

    @property
    def assumptions(self) -> list[dict[str, Any]]:
        """The values that go ahead though nobody gave them."""
        return list(self.get("assumptions", []))

    def __bool__(self) -> bool:
        return self.allowed

    def __getitem__(self, name: str) -> Any:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"Verdict(outcome={self.outcome!r}, text={self.text!r})"
