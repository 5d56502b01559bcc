"""Times the work of BenchmarkContainer in the Docker sandbox of the OpenAI Agents SDK, with no model and no agent.

Run it under .ci/machines, with catatonit on the PATH and a Python that has openai-agents[docker].
"""

import asyncio
import io
import os
import subprocess
import tempfile
import time
from pathlib import Path

import docker
from agents.sandbox import Manifest
from agents.sandbox.sandboxes.docker import (
    DockerSandboxClient,
    DockerSandboxClientOptions,
)

ROUNDS = 20


async def work(socket: Path) -> None:
    client = DockerSandboxClient(docker.DockerClient(base_url=f"unix://{socket}"))
    options = DockerSandboxClientOptions(os.environ["ARCHITECT_TEST_GIT_IMAGE"], network_mode="none")
    began = time.monotonic()
    session = await client.create(manifest=Manifest(root="/tmp/workspace"), options=options)
    async with session:
        await session.write(Path("a"), io.BytesIO(b"line 0\n"))
        ready = time.monotonic()
        for n in range(ROUNDS):
            result = await session.exec(f"cat a >> log-{n}")
            content = await session.read(Path("a"))
            if not result.ok() or content.read() != f"line {n}\n".encode():
                raise RuntimeError(f"round {n} went wrong")
            await session.apply_patch({"type": "update_file", "path": "a", "diff": f"@@\n-line {n}\n+line {n + 1}\n"})
        done = time.monotonic()
    await client.delete(session)
    print(f"{done - ready:.2f} s for the calls, {time.monotonic() - began:.2f} s with the container's start and end")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "engine.sock")
        with subprocess.Popen(["podman", "system", "service", "--time=0", f"unix://{socket}"]) as engine:
            try:
                while not socket.exists():
                    time.sleep(0.05)
                asyncio.run(work(socket))
            finally:
                engine.terminate()


if __name__ == "__main__":
    main()
