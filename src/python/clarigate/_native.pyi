from collections.abc import Sequence
from datetime import datetime
from os import PathLike

class CheckError(ValueError): ...
class ContractError(ValueError): ...

class Gate:
    def __new__(
        cls,
        paths: Sequence[str | PathLike[str]],
        texts: Sequence[str],
        wording: str | PathLike[str] | None,
    ) -> Gate: ...
    def check(
        self, input: Sequence[str], now: datetime, model: str | None, look_reply: str | None
    ) -> tuple[str, list[str]]: ...

def main(arguments: Sequence[str]) -> int: ...
