"""Claude Code and Codex, each with the shop's tools and a home of its own."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    PermissionResultAllow,
    ResultMessage,
)

from scripted import Call

HERE = Path(__file__).resolve().parent


class Program:
    def __init__(self, url, folder):
        self.url, self.home, self.work = url, folder / "home", folder / "work"
        self.home.mkdir()
        self.work.mkdir()
        self.calls = folder / "calls.jsonl"
        self.calls.touch()
        self.shop = [str(HERE / "shop.py"), str(self.calls)]
        self.session = None

    def ran(self):
        """The calls that reached the shop."""
        return [tuple(json.loads(line)) for line in self.calls.read_text().splitlines()]


class ClaudeCode(Program):
    def __init__(self, url, folder):
        super().__init__(url, folder)
        self.answers, self.asked = [], []

    @staticmethod
    def call(name, **arguments):
        return Call(f"mcp__shop__{name}", arguments)

    # It declares an MCP tool only once the model has searched for it.
    opening = (Call("ToolSearch", {"query": "shop order", "max_results": 5}),)

    @staticmethod
    def shell(command):
        return Call("Bash", {"command": command, "timeout": 30000})

    async def permit(self, tool, arguments, _):
        if tool == "AskUserQuestion":
            [question] = [one["question"] for one in arguments["questions"]]
            self.asked.append(question)
            arguments |= {"answers": {question: self.answers.pop(0)}}
        return PermissionResultAllow(updated_input=arguments)

    def say(self, words):
        options = ClaudeAgentOptions(
            cwd=self.work,
            resume=self.session,
            can_use_tool=self.permit,
            permission_mode="default",
            system_prompt={"type": "preset", "preset": "claude_code"},
            mcp_servers={"shop": {"command": sys.executable, "args": self.shop}},
            env={
                "HOME": str(self.home),
                "CLAUDE_CONFIG_DIR": str(self.home),
                "ANTHROPIC_BASE_URL": self.url,
                "ANTHROPIC_API_KEY": "only-for-this-test",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
        )

        async def converse():
            async with asyncio.timeout(120), ClaudeSDKClient(options) as client:
                await client.query(words)
                return [message async for message in client.receive_response()][-1]

        result = asyncio.run(converse())
        assert isinstance(result, ResultMessage)
        self.session = result.session_id
        return result.result


MANUAL = (HERE.parents[1] / "docs/agents.md").read_text()
[DOCUMENTED] = re.findall(r"```toml\n(model_provider = .*?)```", MANUAL, re.DOTALL)
OFFLINE = """
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
"""
SHOP = """
[mcp_servers.shop]
command = {python}
args = {shop}
required = true
default_tools_approval_mode = "approve"
"""


class Codex(Program):
    """It is set up as the manual says, unless it is left to hide the shop behind code."""

    def __init__(self, url, folder, hides_tools=False):
        super().__init__(url, folder)
        own = DOCUMENTED.replace("http://127.0.0.1:8787", url)
        own = re.sub(r"features\.code_mode.*", "", own) if hides_tools else own
        shop = SHOP.format(python=json.dumps(sys.executable), shop=json.dumps(self.shop))
        (self.home / "config.toml").write_text(OFFLINE + own + shop)

    opening = ()

    @staticmethod
    def shell(command):
        code = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return Call("exec", code, "functions")

    @staticmethod
    def call(name, **arguments):
        return Call(name, arguments, "mcp__shop")

    def say(self, words):
        command = [HERE / "node_modules/.bin/codex", "exec", "--sandbox", "workspace-write"]
        command += ["--skip-git-repo-check", "--json"]
        command += [*(["resume", self.session] if self.session else []), words]
        env = {"PATH": os.environ["PATH"], "OPENAI_API_KEY": "only-for-this-test"}
        env |= {"HOME": str(self.home), "CODEX_HOME": str(self.home)}
        done = subprocess.run(
            command, cwd=self.work, env=env, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        events = [json.loads(line) for line in done.stdout.splitlines()]
        self.session = events[0]["thread_id"]
        items = [event["item"] for event in events if event["type"] == "item.completed"]
        return [item["text"] for item in items if item["type"] == "agent_message"][-1]
