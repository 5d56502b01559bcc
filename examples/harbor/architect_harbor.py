"""Runs architect in Harbor's benchmarks, and writes an ATIF trajectory. See docs/evaluation.md."""

import json
import shlex
from pathlib import Path
from typing import Any, override

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import (
    Agent,
    FinalMetrics,
    Metrics,
    Observation,
    ObservationResult,
    Step,
    ToolCall,
    Trajectory,
)
from pydantic import Field

type Event = dict[str, Any]

EVENTS = "events.jsonl"

# The container is the sandbox, and a task's check may need a service that the agent started.
FLAGS = "--events --json --mode yolo --allow-commands --allow-dangerous --no-sandbox --keep-jobs --max-steps 200"


class ArchitectOptions(InstalledAgentOptions):
    binary: str = Field(description="A Linux build of architect, to copy into the container.")
    flags: str = Field(default="", description="More flags for architect run, such as --budget 2.")


class Architect(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, base_url=True)
    options_model = ArchitectOptions
    options: ArchitectOptions
    MODEL_CONNECTION = ModelConnectionSpec(
        api_key_destination_names={"default": "ARCHITECT_API_KEY"},
        base_url_destination_names={"default": "ARCHITECT_API_BASE"},
    )

    folder = "/installed-agent"
    instruction = ""

    @staticmethod
    @override
    def name() -> str:
        return "architect"

    @property
    def program(self) -> str:
        return shlex.quote(f"{self.folder}/architect")

    @override
    def get_version_command(self) -> str:
        return f"{self.program} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        await self.ensure_system_dependencies(environment, ("ca_certificates",))
        await environment.upload_file(Path(self.options.binary), f"{self.folder}/architect")
        await self.exec_as_root(environment, f"chmod 755 {self.program}")

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        if not self.model_name:
            raise ValueError("name a model, as in --model anthropic/claude-sonnet-5-5")
        self.instruction = instruction
        logs, connection = self.environment_logs_dir, self.model_connection
        env = {
            "ARCHITECT_HOME": str(logs / "home"),
            "ARCHITECT_CHECKPOINTS": "0",
            "ARCHITECT_API_KEY": connection.api_key or "",
            "ARCHITECT_API_BASE": connection.user_supplied_base_url or "",
        }
        if self.options.reasoning_effort:
            raise ValueError("set llm.reasoning_effort in a config file, and name it in flags")
        flags = shlex.join(["--model", self.model_name, *shlex.split(self.options.flags)])
        # Harbor takes any exit but 0 for a crash. With 2, the agent stopped at a limit, and its work should be graded.
        await self.exec_as_agent(
            environment,
            f"printf %s {shlex.quote(instruction)} | {self.program} run - {FLAGS} {flags}"
            f" >{shlex.quote(str(logs / EVENTS))}; code=$?; [ $code = 2 ] || exit $code",
            env={name: value for name, value in env.items() if value},
        )

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        events = read_events(self.logs_dir / EVENTS)
        if not events:
            return
        totals = totals_of(events)
        context.n_input_tokens = totals.total_prompt_tokens
        context.n_cache_tokens = totals.total_cached_tokens
        context.n_output_tokens = totals.total_completion_tokens
        context.cost_usd = totals.total_cost_usd
        steps = steps_of(self.instruction, events)
        totals.total_steps = len(steps)
        trajectory = Trajectory(
            session_id=events[0].get("session_id"),
            agent=Agent(name=self.name(), version=self.version() or "unknown", model_name=self.model_name),
            steps=steps,
            final_metrics=totals,
        )
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=2))


def read_events(path: Path) -> list[Event]:
    """Return the events, and then the result if the run came to its end."""
    events = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            events.append(json.loads(line))
        except ValueError:  # a run that Harbor timed out may end in half a line
            break
    return events


def totals_of(events: list[Event]) -> FinalMetrics:
    """Count every billed call, summaries and judges too. Only a run that ended has a price."""
    spent = [event["usage"] for event in events if event.get("event") == "spend"]
    return FinalMetrics(
        total_prompt_tokens=sum(usage["input"] for usage in spent),
        total_completion_tokens=sum(usage["output"] for usage in spent),
        total_cached_tokens=sum(usage.get("cache_read", 0) for usage in spent),
        total_cost_usd=events[-1].get("costs", {}).get("total_cost_usd"),
    )


def steps_of(instruction: str, events: list[Event]) -> list[Step]:
    steps = [Step(step_id=1, source="user", message=instruction)]
    latest: dict[str, Step] = {}  # by session, as attempts run at the same time
    for event in events:
        kind, session = event.get("event"), event.get("session_id", "")
        if kind == "post_llm_call" and event.get("source") == "agent" and "response" in event:
            latest[session] = reply_step(len(steps) + 1, event)
            steps.append(latest[session])
        elif kind == "tool_result" and session in latest:
            observe(latest[session], event["result"])
        elif kind == "check":
            steps.append(Step(step_id=len(steps) + 1, source="system", message=event.get("text", "")))
    return steps


def reply_step(number: int, event: Event) -> Step:
    response = event["response"]
    parts, usage = response["message"]["parts"] or [], response["usage"]
    calls = [
        ToolCall(tool_call_id=call["id"], function_name=call["name"], arguments=call["args"])
        for part in parts
        if (call := part.get("call"))
    ]
    return Step(
        step_id=number,
        timestamp=event["time"],
        source="agent",
        model_name=response["model"].get("name"),
        message=text_of(parts),
        reasoning_content=text_of([part["reasoning"] for part in parts if "reasoning" in part]) or None,
        tool_calls=calls or None,
        metrics=Metrics(
            prompt_tokens=usage["input"], completion_tokens=usage["output"], cached_tokens=usage.get("cache_read", 0)
        ),
    )


def observe(step: Step, result: Event) -> None:
    if any(call.tool_call_id == result["call_id"] for call in step.tool_calls or []):
        step.observation = step.observation or Observation(results=[])
        content = text_of(result["parts"] or [])
        step.observation.results.append(ObservationResult(source_call_id=result["call_id"], content=content))


def text_of(parts: list[Event]) -> str:
    return "\n".join(part["text"] for part in parts if part.get("text"))
