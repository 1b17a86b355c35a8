"""Holds back tool calls with invented arguments, and asks the person one question instead.

    verdict = Gate().check([*messages, reply], tools)

The hooks for frameworks are `clarigate.langchain`, `clarigate.litellm`,
`clarigate.openai_agents` and `clarigate.pydantic_ai`.
"""

from importlib.metadata import version

from ._gate import Gate
from ._native import CheckError, ContractError
from ._verdict import Fault, Outcome, ToolCall, Verdict

__all__ = ["CheckError", "ContractError", "Fault", "Gate", "Outcome", "ToolCall", "Verdict"]
__version__ = version("clarigate")
