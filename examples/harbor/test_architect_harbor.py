"""Runs the adapter and the real binary, with a local folder for the container and a scripted model on loopback."""

import asyncio
import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import PurePosixPath

import pytest
from harbor.agents.factory import AgentFactory
from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trial.config import AgentConfig
from harbor.utils.trajectory_validator import TrajectoryValidator

KEY = "sk-test-0123456789abcdef"
TASK = "- it's $(touch injected)\nWrite the answer."


class Folder:
    """What the adapter uses of an environment. Nothing is installed on this machine."""

    default_user = None

    def __init__(self, path):
        self.path = path

    async def upload_file(self, source, target):
        shutil.copyfile(source, target)

    async def exec(self, command, env=None, **_):
        if str(self.path.parent) not in command:  # Harbor's own setup of a container
            return ExecResult(return_code=0, stdout="", stderr="")
        env = {"PATH": os.environ["PATH"], "HOME": str(self.path.parent), **(env or {})}
        done = subprocess.run(["bash", "-c", command], cwd=self.path, env=env, capture_output=True, text=True)
        return ExecResult(return_code=done.returncode, stdout=done.stdout, stderr=done.stderr)


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self.send_error(401)
        function = {"name": "run_command", "arguments": json.dumps({"command": "echo 42 | tee answer"})}
        delta = {"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}
        if any(message["role"] == "tool" for message in messages):
            delta = {"content": "Written."}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
        chunk = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


@pytest.fixture
def trial(tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in ("logs", "app"):
        (tmp_path / name).mkdir()

    def run(flags="", key=KEY):
        config = AgentConfig(
            import_path="architect_harbor:Architect",
            model_name="openai/gpt-4o",
            kwargs={"binary": os.environ["ARCHITECT_BINARY"], "flags": flags},
            env={"OPENAI_API_KEY": key, "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1"},
        )
        logs = tmp_path / "logs"
        agent = AgentFactory.create_agent_from_config(config, logs, environment_logs_dir=PurePosixPath(logs))
        agent.folder = str(tmp_path)
        assert agent.model_connection.user_supplied_base_url.startswith("http://127.0.0.1:")
        environment, context = Folder(tmp_path / "app"), AgentContext()
        asyncio.run(agent.setup(environment))
        asyncio.run(agent.run(TASK, environment, context))
        agent.populate_context_post_run(context)
        return agent, context

    yield run
    server.shutdown()


def valid_trajectory(agent):
    path, validator = agent.logs_dir / "trajectory.json", TrajectoryValidator()
    assert validator.validate(path), validator.errors
    assert KEY not in path.read_text()
    return json.loads(path.read_text())


def test_a_task_is_done_and_described(trial, tmp_path):
    agent, context = trial()
    assert {file.name: file.read_text() for file in (tmp_path / "app").iterdir()} == {"answer": "42\n"}
    assert (context.n_input_tokens, context.n_output_tokens, context.cost_usd) == (200, 20, pytest.approx(0.0007))
    trajectory = valid_trajectory(agent)
    task, call, answer = trajectory["steps"]
    assert (task["message"], answer["message"]) == (TASK, "Written.")
    assert call["observation"]["results"][0]["content"].startswith("42\n")
    assert trajectory["agent"]["version"] != "unknown"


def test_a_run_that_stops_at_a_limit_is_still_graded(trial):
    agent, _ = trial(flags="--check false")
    assert '"check_failed"' in (agent.logs_dir / "events.jsonl").read_text()
    assert any(step["source"] == "system" for step in valid_trajectory(agent)["steps"])


def test_a_rejected_key_is_an_error(trial):
    with pytest.raises(NonZeroAgentExitCodeError):
        trial(key="sk-wrong-0123456789abcdef")


def test_a_log_that_was_cut_off_gives_the_steps_so_far(trial):
    agent, _ = trial()
    log, context = agent.logs_dir / "events.jsonl", AgentContext()
    log.write_text(log.read_text().partition('"tool_result"')[0])
    agent.populate_context_post_run(context)
    assert (len(valid_trajectory(agent)["steps"]), context.n_input_tokens, context.cost_usd) == (2, 100, None)
