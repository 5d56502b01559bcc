"""The projects, the registry and the scripted model for .ci/toolchains."""

import functools
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCRATCH = Path(sys.argv[1])
REGISTRY = SCRATCH / "registry"
commands, results, fetched = [], [], []


class Handler(SimpleHTTPRequestHandler):
    """Serves the registry's files, and plays a model that runs the commands in order."""

    def do_GET(self):
        fetched.append(self.path)
        super().do_GET()

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        results[:] = [message["content"] for message in messages if message["role"] == "tool"]
        reply = {"role": "assistant", "content": "Done."}
        if len(results) < len(commands):
            function = {"name": "run_command", "arguments": json.dumps({"command": commands[len(results)], "timeout": 900})}
            reply["tool_calls"] = [{"id": f"call_{len(results)}", "type": "function", "function": function}]
        body = json.dumps({"choices": [{"message": reply, "finish_reason": "stop"}], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=REGISTRY))
threading.Thread(target=server.serve_forever, daemon=True).start()
HOST = f"127.0.0.1:{server.server_port}"
URL = f"http://{HOST}"


def write(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return data.getvalue()


# Each function publishes a package named answer, and returns a project's files and the commands that build and test it.


def go():
    module = "module example.test/answer\n"
    write(REGISTRY / "go/example.test/answer/@v", {
        "list": "v1.0.0\n", "v1.0.0.info": '{"Version": "v1.0.0"}', "v1.0.0.mod": module,
        "v1.0.0.zip": zipped({"example.test/answer@v1.0.0/go.mod": module, "example.test/answer@v1.0.0/a.go": "package answer\nconst Value = 42\n"}),
    })
    test = 'package app\nimport ("testing"; "example.test/answer")\nfunc TestValue(t *testing.T) { if answer.Value != 42 { t.Fail() } }\n'
    return {"go.mod": "module app\n", "a_test.go": test}, [f"GOPROXY={URL}/go GOSUMDB=off go mod tidy", "go test ./..."]


def python_project():
    info = "answer-1.0.dist-info/"
    write(REGISTRY / "simple/answer", {"answer-1.0-py3-none-any.whl": zipped({
        "answer.py": "VALUE = 42\n", info + "METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n", info + "RECORD": "",
        info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    })})
    return {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n',
        "test_a.py": "import answer\n\ndef test_value():\n    assert answer.VALUE == 42\n",
    }


def venv():
    return python_project(), [
        "python3 -m venv .venv", f".venv/bin/pip install --index-url {URL}/simple answer",
        '.venv/bin/python -c "import test_a; test_a.test_value()"', 'PYTHONPATH=$(echo .venv/lib/*/site-packages) pytest -q',
    ]


def uv():
    return python_project(), [f"uv add --default-index {URL}/simple answer", 'uv run python -c "import test_a; test_a.test_value()"']


def node():
    manifest = {"name": "answer", "version": "1.0.0"}
    archive = tarred({"package/package.json": json.dumps(manifest), "package/index.js": "exports.value = 42\n"})
    release = manifest | {"dist": {"tarball": f"{URL}/npm/answer-1.0.0.tgz", "shasum": hashlib.sha1(archive).hexdigest()}}
    write(REGISTRY / "npm", {"answer-1.0.0.tgz": archive, "answer": json.dumps({"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}})})
    return {
        "package.json": '{"name": "app", "scripts": {"test": "node --test"}}',
        "a.test.js": 'require("node:assert").equal(require("answer").value, 42)\n',
    }, [f"npm install --no-audit --registry {URL}/npm/ answer", "npm test"]


def rust():
    crate = tarred({"answer-1.0.0/Cargo.toml": '[package]\nname = "answer"\nversion = "1.0.0"\n', "answer-1.0.0/src/lib.rs": "pub const VALUE: u8 = 42;\n"})
    write(REGISTRY / "cargo", {
        "config.json": json.dumps({"dl": f"{URL}/cargo/files"}), "files/answer/1.0.0/download": crate,
        "an/sw/answer": json.dumps({"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}),
    })
    return {
        ".cargo/config.toml": f'[registries.local]\nindex = "sparse+{URL}/cargo/"\n',
        "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nanswer = { version = "1", registry = "local" }\n',
        "src/lib.rs": "#[test]\nfn value() { assert_eq!(answer::VALUE, 42) }\n",
    }, ["cargo build", "cargo test"]


def java():
    def pom(name, more=""):
        return f"<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>{name}</artifactId><version>1</version>{more}</project>"

    write(REGISTRY / "maven/test/answer/1", {"answer-1.pom": pom("answer"), "answer-1.jar": zipped({"answer.txt": "42"})})
    return {
        "pom.xml": pom("app", f"""
            <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
            <repositories><repository><id>local-registry</id><url>{URL}/maven</url></repository></repositories>
            <dependencies><dependency><groupId>test</groupId><artifactId>answer</artifactId><version>1</version></dependency></dependencies>"""),
        "src/test/java/AppTest.java": 'public class AppTest { public void testValue() { getClass().getResource("/answer.txt").getPath(); } }\n',
    }, ["set -o pipefail; mvn -B test | tee /tmp/log | tail -20", "grep 'Tests run: 1, Failures: 0, Errors: 0' /tmp/log"]


def passes(project):
    files, commands[:] = project()
    results.clear()
    fetched.clear()
    write(SCRATCH / project.__name__, files)
    hosts = f"{HOST},registries" if project is java else HOST  # Maven downloads its own plugins
    run = subprocess.run(
        [SCRATCH / "architect", "run", "build it", "--mode", "autonomous", f"--allow-network={hosts}", "--model", "gpt-4o", "--api-base", URL, "--no-stream", "--json"],
        cwd=SCRATCH / project.__name__, env=os.environ | {"ARCHITECT_HOME": str(SCRATCH / "home"), "XDG_CACHE_HOME": str(SCRATCH / "cache")},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False,
    )
    succeeded = [call["success"] for call in json.loads(run.stdout)["tools_used"]] if run.returncode == 0 else []
    ok = succeeded == [True] * len(commands) and any("answer" in path for path in fetched)
    print("ok  " if ok else "FAIL", project.__name__, flush=True)
    if not ok:
        print(run.stderr, *results, sep="\n")
    return ok


projects = [project for project in (go, venv, uv, node, rust, java) if project.__name__ in sys.argv[2:] or not sys.argv[2:]]
failed = [project for project in projects if not passes(project)]
sys.exit(0 if projects and not failed else 1)
