"""The projects, the registry and the scripted model for .ci/toolchains."""

import functools
import hashlib
import io
import json
import os
import re
import statistics
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCRATCH = Path(sys.argv[1])
REGISTRY = SCRATCH / "registry"
commands, results, fetched, asked = [], [], [], []
# The user whom the projects are built for has a home of their own, and this machine's toolchains.
HOME = SCRATCH / "home"
ENV = {name: value for name, value in os.environ.items() if not name.startswith("XDG_") and name not in ("GOCACHE", "GOMODCACHE", "GOPATH", "CARGO_HOME")}
ENV |= {"HOME": str(HOME), "GRADLE_USER_HOME": str(HOME / ".gradle"), "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}
ENV |= {"COREPACK_ENABLE_DOWNLOAD_PROMPT": "0", "FAKEROOTKEY": "1"}  # without the second, Yarn 1 keeps root's cache in /usr/local


class Handler(SimpleHTTPRequestHandler):
    """Serves the registry's files, and plays a model that runs the commands in order."""

    def do_GET(self):
        fetched.append(self.path)
        super().do_GET()

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        asked.append(time.monotonic())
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
        "answer.py": "VALUE = 42\ndef main(): print(VALUE)\n", info + "entry_points.txt": "[console_scripts]\nanswer = answer:main\n",
        info + "METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n", info + "RECORD": "",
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


def node_project():
    manifest = {"name": "answer", "version": "1.0.0"}
    archive = tarred({"package/package.json": json.dumps(manifest), "package/index.js": "exports.value = 42\n"})
    release = manifest | {"dist": {"tarball": f"{URL}/npm/answer-1.0.0.tgz", "shasum": hashlib.sha1(archive).hexdigest()}}
    write(REGISTRY / "npm", {"answer-1.0.0.tgz": archive, "answer": json.dumps({"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}})})
    return {
        "package.json": '{"name": "app", "scripts": {"test": "node --test"}}',
        "a.test.js": 'require("node:assert").equal(require("answer").value, 42)\n',
    }


def node():
    return node_project(), [f"npm install --no-audit --registry {URL}/npm/ answer", "npm test"]


def pnpm_install():
    return node_project(), [f"pnpm add --registry {URL}/npm/ answer", "pnpm test", "test ! -e .pnpm-store"]


def uv_tool():
    return python_project(), [f"uv tool install --default-index {URL}/simple answer", "~/.local/bin/answer | grep 42"]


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


@dataclass
class Switch:
    """A project that the user and the agent build in turn."""

    files: dict
    setup: str  # the user's own first steps, with the network
    build: str  # fails unless the project works
    clean: str = "true"  # removes what the build makes
    made: str = ""  # a folder in which a build that has nothing to do changes no file
    again: str = "$^"  # matches what a build prints if it downloads or builds


def switch_go():
    return Switch(go()[0], f"GOPROXY={URL}/go GOSUMDB=off go mod tidy", "go build -v testing example.test/answer && go test ./...", again=r"(?m)^(testing|example.*)$|downloading")


def switch_rust():
    return Switch(rust()[0], "cargo fetch", "cargo test", "rm -r target", "target/debug/deps", "Compiling|Download")


def switch_npm():
    return Switch(node_project(), f"npm install --no-audit --registry {URL}/npm/ answer", f"npm install --no-audit --registry {URL}/npm/ && npm test", "rm -r node_modules", "node_modules/answer")


def switch_pnpm():
    write(HOME, {".npmrc": f"registry={URL}/npm/\n//{HOST}/npm/:_authToken=not-for-commands\n"})
    return Switch(node_project(), "pnpm add answer", "pnpm install && pnpm test", "rm -r node_modules", "node_modules/.pnpm/answer@1.0.0", r"Recreating|Packages: \+")


def switch_yarn():
    return Switch(node_project(), f"yarn add --registry {URL}/npm/ answer", "yarn install --frozen-lockfile && yarn test", "rm -r node_modules", "node_modules/answer", "Fetching")


def switch_corepack():
    files = node_project() | {".yarnrc.yml": f"npmRegistryServer: {URL}/npm\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nnpmMinimalAgeGate: 0\n"}
    files["package.json"] = '{"name": "app", "packageManager": "yarn@4.10.3"}'
    # Yarn 4 writes the paths of its global cache into the project.
    return Switch(files, "corepack yarn add answer", "corepack yarn install --immutable && corepack yarn node a.test.js", "rm -r .pnp.cjs .yarn", again="was added|Downloading")


def switch_uv():
    index = f"--default-index {URL}/simple"
    build = f'uv run --offline {index} python -c "import test_a; test_a.test_value()" && uvx --offline {index} answer'
    return Switch(python_project(), f"uv add {index} answer && uvx {index} answer", build, "rm -r .venv", ".venv/lib", "Installed|Creating|Uninstalled")


def switch_pre_commit():
    hooks = SCRATCH / "hooks"
    write(hooks, {
        ".pre-commit-hooks.yaml": "- {id: mark, name: mark, entry: mark, language: python}\n", "mark.py": "def main():\n    print('checked')\n",
        "setup.py": "from setuptools import setup\nsetup(name='mark', py_modules=['mark'], entry_points={'console_scripts': ['mark=mark:main']})\n",
    })
    outside(hooks, "git init -q && git add . && git commit -qm hooks && git tag v1")
    config = f"repos:\n- repo: {hooks}\n  rev: v1\n  hooks: [{{id: mark}}]\n"
    build = "pre-commit install && date +%N > f && git add f && git commit -m more 2>&1 | tee /dev/stderr | grep 'mark.*Passed'"
    return Switch({".pre-commit-config.yaml": config}, "git add . && pre-commit install --install-hooks", build, again="Initializing|Installing")


def switch_husky():
    files = {"package.json": '{"name": "app", "scripts": {"prepare": "husky"}}', ".husky/pre-commit": "echo hook-ran\n", ".gitignore": "node_modules\n"}
    build = "npm install --no-audit && git commit --allow-empty -m more 2>&1 | grep hook-ran"
    return Switch(files, "npm install --no-audit husky@9", build, "rm -r node_modules", "node_modules/husky", "added")


def switch_gradle():
    java()
    repository = f'maven {{ url = "{URL}/maven"; allowInsecureProtocol = true }}'
    files = {
        "settings.gradle": "", "src/main/java/App.java": "class App {}\n",
        "build.gradle": f'plugins {{ id "java" }}\nrepositories {{ {repository} }}\ndependencies {{ implementation "test:answer:1" }}\n',
    }
    return Switch(files, "true", "gradle --no-daemon --console=plain jar", "rm -r build", "build/libs", r"(?m)^> Task :compileJava$")


def switch_cmake():
    files = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app a.c)\n", "a.c": "int main(void) { return 0; }\n"}
    return Switch(files, "true", "cmake -S . -B build && cmake --build build && build/app", "rm -r build", "build/CMakeFiles/app.dir/a.c.o", "Building|Linking")


class Failure(Exception):
    pass


def outside(folder, line):
    run = subprocess.run(["bash", "-c", line], cwd=folder, env=ENV, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if run.returncode != 0:
        raise Failure(f"outside, {line}:\n{run.stdout}")
    return run.stdout


def inside(folder, *lines, flags=()):
    commands[:] = lines
    results.clear()
    asked.clear()
    run = subprocess.run(
        [SCRATCH / "architect", "run", "build it", "--mode", "autonomous", *flags, "--model", "gpt-4o", "--api-base", URL, "--no-stream", "--json"],
        cwd=folder, env=ENV, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False,
    )
    succeeded = [call["success"] for call in json.loads(run.stdout)["tools_used"]] if run.returncode == 0 else []
    if succeeded != [True] * len(lines):
        raise Failure("\n".join(["inside:", run.stderr, *results]))
    return "\n".join(results)


def files_in(top, leave_out=()):
    paths = [top] if top.is_file() else [path for path in top.rglob("*") if path.is_file() and not any(name in path.parts for name in leave_out)]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths if "__pycache__" not in path.parts}


def users_files():
    return files_in(HOME, leave_out=("architect", ".architect"))


def installs(project):
    files, lines = project()
    folder = SCRATCH / project.__name__
    write(folder, files)
    fetched.clear()
    before = users_files()
    inside(folder, *lines, flags=[f"--allow-network={HOST},registries" if project is java else f"--allow-network={HOST}"])  # Maven downloads its plugins
    if not any("answer" in path for path in fetched) or users_files() != before:
        raise Failure("it downloaded nothing, or changed the user's home folder")


def switches(project):
    case, folder = project(), SCRATCH / project.__name__
    write(folder, case.files)
    outside(folder, f"git init -q && {case.setup} && {case.build}")

    def offline(line):
        before = users_files()
        output = inside(folder, line)
        if users_files() != before:
            raise Failure(f"{line} changed the user's home folder")
        return output

    def has_nothing_to_do(where, build):
        before = files_in(folder / case.made) if case.made else None
        output = build(case.build)
        if re.search(case.again, output) or case.made and (not before or files_in(folder / case.made) != before):
            raise Failure(f"the build {where} did its work again:\n{output}")

    has_nothing_to_do("inside", offline)
    has_nothing_to_do("outside", functools.partial(outside, folder))
    outside(folder, case.clean)
    offline(case.build)
    has_nothing_to_do("outside, after a whole one inside,", functools.partial(outside, folder))
    (HOME / ".npmrc").unlink(missing_ok=True)


def time_first_builds():
    """The user has built each project before, two hours ago. Each build is then the first in a new checkout."""
    packages = '{"name": "app", "scripts": {"build": "tsc --noEmit --skipLibCheck a.ts"}, "devDependencies": {"typescript": "5.9.3", "eslint": "9.39.1"}}'
    server = 'package app\nimport ("net/http/httptest"; "testing"; _ "encoding/json"; _ "database/sql")\nfunc TestA(t *testing.T) { httptest.NewRecorder() }\n'
    crate = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nserde_json = "1"\n'
    for name, files, setup, build in [
        ("go", {"go.mod": "module app\n", "a_test.go": server}, "true", "go test -count=1 ./..."),
        ("cargo", {"Cargo.toml": crate, "src/lib.rs": "", ".gitignore": "target\n"}, "cargo fetch", "cargo test --offline"),
        ("npm", {"package.json": packages, "a.ts": "", ".gitignore": "node_modules\n"}, "npm install", "npm ci --offline --no-audit && npm run build"),
        ("pnpm", {"package.json": packages, "a.ts": "", ".gitignore": "node_modules\n"}, "pnpm install", "pnpm install --offline && pnpm run build"),
    ]:
        origin = SCRATCH / f"timed-{name}"
        write(origin, files)
        outside(origin, f"git init -q && {setup} && {build} && git add -A && git commit -qm one")
        rows = []
        for n in range(5):
            there, here = SCRATCH / f"{origin.name}-outside{n}", SCRATCH / f"{origin.name}-inside{n}"
            age = "test ! -d ~/.cache/go-build || find ~/.cache/go-build -type f -exec touch -d '2 hours ago' {} +"
            outside(SCRATCH, f"git clone -q {origin} {there} && git clone -q {origin} {here} && ({age})")
            began = time.monotonic()
            outside(there, build)
            unconfined = time.monotonic() - began
            outside(SCRATCH, f"({age}) && {SCRATCH}/architect clean")
            inside(here, build)
            kept = int(outside(SCRATCH, "du -sk ~/.cache/architect").split()[0]) / 1024
            rows.append((unconfined, asked[1] - asked[0], kept))  # from the call to its result, so with the journal's work
        unconfined, confined, kept = map(statistics.median, zip(*rows))
        print(f"{name:6} outside {unconfined:5.2f} s, inside {confined:5.2f} s, ratio {confined / unconfined:4.2f}, new cache {kept:4.1f} MB", flush=True)


def main(names):
    write(HOME, {".gitconfig": "[user]\nname = Test\nemail = test@example.test\n"})
    if names == ["--time"]:
        return time_first_builds()
    checks = [(installs, project) for project in (go, venv, uv, uv_tool, node, pnpm_install, rust, java)]
    checks += [(switches, project) for name, project in globals().items() if name.startswith("switch_")]
    checks = [(check, project) for check, project in checks if project.__name__ in names or not names]
    failed = 0
    for check, project in checks:
        try:
            check(project)
            print("ok  ", project.__name__, flush=True)
        except Failure as failure:
            failed += 1
            print("FAIL", project.__name__, failure, flush=True)
    return 0 if checks and not failed else 1


sys.exit(main(sys.argv[2:]))
