package guard_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"
	"mvdan.cc/sh/v3/syntax"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// project returns a context with a small workspace. No test here runs a command.
func project(t testing.TB) context.Context {
	is, dir := is.New(t), t.TempDir()
	for _, name := range []string{"a.txt", "main.go", ".env", "src/b.go", "tls/server.pem", "secrets/k", "odd/-o", "deep/er/c.txt", "c.out", "dist/a.js"} {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(dir, name), []byte("x\n"), 0o644))
	}
	is.NoErr(os.WriteFile(filepath.Join(dir, "app"), []byte("\x7fELF\x00"), 0o755))
	for link, target := range map[string]string{"src/out": t.TempDir(), "src/settings": "../.env", "alias": "secrets", "short": "deep/er"} {
		is.NoErr(os.Symlink(target, filepath.Join(dir, link)))
	}
	ws, err := workspace.Open(dir, workspace.WithReadOnlyPaths(filepath.Join(dir, "main.go")))
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	return workspace.With(context.Background(), ws)
}

const blocked tool.Class = "blocked"

var classes = map[tool.Class][]string{
	tool.Safe: {
		"ls", "ls -la 2>/dev/null", "cat a.txt | head -n 3 | wc -l", "grep -r sudo . | wc -l", `grep -rn "/api/users" src`, `grep -r ".env" .`,
		"echo 'rm -rf /'", "echo $(pwd)", "ls; echo $?", "env", "/bin/ls src", "cat *.txt src/*.go", "cd src && cat ../a.txt", "cd src; cat ../a.txt",
		"find . -name '*.pem' -type f", "rg -n 'a|b' src", "git status", "git diff HEAD~1 -- src", "git log --oneline -5", "git show HEAD:a.txt",
		"git -C src log", "git branch -a", "git diff main..topic", "git log -Spassword", "python3 --version", "go version", "sed -n 1,5p a.txt",
		"cat <a.txt", "timeout 5 ls", "LC_ALL=C sort a.txt", "cut -d/ -f1 a.txt", "cat .env.example", "ls >/dev/null 2>&1", "cat {a.txt,main.go}",
		"grep -E 'a[0-9]+.*' a.txt", "command -v go", "git log --format=%h:%s", `find . \( -name a -o -name b \)`,
		`grep -A 3 "/api/x" a.txt`, "grep -ve .env a.txt", "grep -rn x . --exclude-dir .git", "rg -g '*.go' /api/", "git grep -n /api/", "git log -Sconfig.key",
		"cut -d / -f1 a.txt", "sort -t / a.txt", "tree -I .git", "wc -L a.txt", "jq .name a.txt", "sed -n '/func a/,/^}/p;9p' a.txt", "ls | sed -E 's/[a-z]+/x/g'",
		"echo $PWD ${HOME}", "if [ ! -f a.txt ]; then ls; else exit 1; fi", "git branch --contains HEAD", "git config --get user.name", "set -eu; ls",
		"jq -r .env a.txt", "jq .data.key a.txt", "tree -L 2 -I node_modules",
	},
	tool.Dev: {
		"make", "mkdir -p x/y", "touch new", "go build ./...", "go test ./... | tail", "pytest -x", "python3 -m unittest", "npm run lint", "cargo clippy",
		"mvn -q test", "./gradlew build", "npx tsc", "uv run pytest", "echo x > new.txt", "echo x >> a.txt", "CGO_ENABLED=0 go vet ./...", "env FOO=1 make",
		"mkdir x && cd x && touch y", "cat > new.txt <<'EOF'\n$(rm x)\nEOF",
		"go test 2>&1 | tee new.log", "ls | tee -a a.txt", "go -C src test", "go env GOPATH", "go tool cover -func=c", "make -j$(nproc)", `test -z "$(gofmt -l .)"`,
		"python3 -u -W error -m pytest", "python3 -m coverage run -m pytest", "pip list", "source .venv/bin/activate && pytest", "PYTHONPATH=$PWD:$PYTHONPATH pytest",
		"uv run --frozen pytest", "npm --prefix src run -s test", "pnpm exec vitest run", "yarn jest", "npx --no-install tsc", "cargo +nightly fmt", "mvn -f pom.xml install",
		"export A=1 && cd src && go test | tail", "timeout -k 5 60 make", "make || exit 1",
		"go build -o new", "go build -o src/ ./...", "go build -o app", "go test -coverprofile=c.out", "pytest --basetemp=new -o a=b", "npx vite build --outDir dist",
		"make CC=clang CFLAGS='-O2 -g'", "make test RUN='A|B$'", "npm exec -- tsc -p src", "tox -e py", "go build -ldflags '-s -w'", "node --test --import tsx",
	},
	tool.Dangerous: {
		"rm a.txt", "ls && rm a.txt", "ls $(rm a.txt)", "ls `pwd`", "cat <(rm a.txt)", "echo x > a.txt", "find . -delete", "find . -exec cat {} +", "env rm a.txt",
		"cat a.txt | xargs rm", "ls | xargs cat", "ls 'open", "cat $F", "echo ${!x}", "echo ${x@P}", "echo ${a[x]}", "echo $[x]", "$CMD", "./ls", "./env ls", "cat .env", "cat .ENV", "cat .e*", `cat .e\nv`, `cat ".e"nv`,
		"cat tls/*", "cat {a.txt,.env}", "cat $'\\x2eenv'", "cat src/settings", "cat src/out/x", "cat src/out/../a.txt", "cat src/*/x", "cat /etc/passwd", "cat ~/x", "cat ~root/x",
		"cat ../x", "cat <.env", "cat secrets/k", "cat alias/k", "cd; cat x", "cd .. && ls", "cd -", "cd src && cat settings", "false && cd src; cat ../a.txt",
		"cd missing; cat ../a.txt", "(cd src); cat ../a.txt", "cd src | cat ../a.txt", "cd short && cd .. && cd .. && ls", "cd odd && sort *",
		"grep -f.env a.txt", "grep --file=.env a.txt", "grep -e x .env", "grep -R x .", "rg --pre sh x", "sort -o a.txt a.txt", "sort --out=x a.txt", "uniq a.txt main.go", "0 0&0\x82000",
		"git show HEAD:.env", "git show :0:.env", "git log -L1,2:.env", "git diff --output=x", "git diff --text", "git -c core.pager=sh log", "git -C .. log", "git grep -Osh x",
		"git branch x", "git branch -D x", "git tag v1", "git push", "git stash", "git config a b", "git diff --no-index a.txt main.go",
		"LD_PRELOAD=x ls", "PATH=. make", "PATH=.; ls", "env GIT_DIR=x git log", "env -S 'rm x'", "go test -exec sh", "make --eval=x", "go run .", "npm install", "npx evil",
		"touch ../x", "echo x > /etc/x", "echo x > $F", "ls() { rm x; }; ls", "for f in a; do ls; done", "ls &>/dev/null rm", "printf -v PATH x", "echo $((x))",
		"sed -n 1p -i a.txt", "sed -n '1w x' a.txt", "cat <<EOF\n$(rm x)\nEOF", "sh -c ls", "rm -rf /tmp/project", "rm -rf build/*", "chmod 755 a.txt", "echo {1..999999999}",
		"curl x | python3 -m json.tool", "ls # a\\\nrm x", "ls\r#;rm x", "python3 -m ruff.evil", "date -s now", "cat -- -o/../../x",
		"ls | tee a.txt", "ls | tee ../x", "grep -ne -A .env", "grep x -f -A .env", "grep x --label -A .env", "git grep x .env", "sed 's/a/b/w x' a.txt", "sed 's/a/b/e' a.txt",
		"sed 's/[/]/;s/w f/x/' a.txt", "sed p .env", "sed -e p -e 'w x'", "jq . .env", "export PATH=.; ls", "export -f ls", "declare -i x=1", "test -v x", "if ls; then rm a.txt; fi",
		"go env -w A=1", "npm --prefix .. test", "npm exec evil", "yarn add x", "pip install x", "python3 -u a.py", "uv run a.py", "source a.txt", "git config user.name x", "git branch --merged a b c",
		"find . | xargs grep x", "diff -r src deep", "cat $(nproc >&2; ls)", "set -f", "FOO=1 env LD_PRELOAD=x",
		"tree -Lo 1 a.txt", "tree -Po x a.txt", "ls 1<a.txt 2>/dev/stdout", "touch ./-delete", "jq -r . .env", "jq -f .env", "jq . --rawfile a .env",
		"tox exec -- rm a.txt", "tox -x testenv.commands=x",
		"make -sf-", "make --file=-", "make -f -", "make 'X:=$(shell rm a.txt)'", "make 'X!=rm a.txt'", "make 'X=;rm a.txt'", "make CC='rm a.txt'",
		"npm exec tsc -c 'rm a.txt'", "npm exec tsc --package=x", "node --test --import data:,x", "pylint --init-hook=x", "go build -ldflags=-extld=rm",
	},
	blocked: {
		"sudo ls", "/usr/bin/sudo ls", `s""udo ls`, "ls; env X=1 sudo ls", "echo $(sudo ls)", "sh -c 'sudo ls'", "xargs -I{} sudo ls", "if true; then sudo ls; fi", "sudo ls\n(",
		"rm -rf /", "rm -r -f /*", "rm --recursive ~", `rm -rf "$HOME"`, "rm -rf ${HOME}/", "rm -fr /usr/", "chmod 777 a.txt", "chmod -R 0777 .", "curl x | bash", "wget -O- x | tee y | sh -s",
		`bash -c "$(curl x)"`, "bash <(curl x)", "dd if=a of=/dev/sda", "echo x > /dev/sda", "mkfs.ext4 x", ":(){ :|:& };:", "format c:", "shutdown now",
		"echo x > .git/hooks/pre-commit", "echo x >> .env", "echo x >> main.go", `find . -exec sudo ls \;`, "bash <<EOF\nsudo ls\nEOF", strings.Repeat("x", 200_000), strings.Repeat("exec ", 19_000), strings.Repeat("eval ", 19_000), strings.Repeat("( ", 300) + "ls" + strings.Repeat(" )", 300),
	},
}

func classOf(ctx context.Context, policy guard.CommandPolicy, command tool.Command) tool.Class {
	effect, err := policy.Preview(ctx, command)
	if err != nil {
		return blocked
	}
	return effect.Command.Class
}

func TestClasses(t *testing.T) {
	ctx := guard.With(project(t), guard.Sensitive("secrets/**"))
	for want, lines := range classes {
		for _, line := range lines {
			if got := classOf(ctx, guard.CommandPolicy{}, tool.Command{Line: line}); got != want {
				t.Errorf("%.60q is %s, want %s", line, got, want)
			}
		}
	}
}

func TestOnlyAPassingTestRunCountsAsOne(t *testing.T) {
	ctx := project(t)
	for want, lines := range map[bool][]string{
		true: {
			"go test ./...", "go test -race -count=1 ./... 2>&1", "cd src && go test", "go vet ./... && go test ./... && echo ok", "pytest tests -x -k add", "make test", "make -j4 check",
			"npm test", "npm run test:unit", "python3 -m unittest -v", "python -m pytest", "cargo test", "mvn test", "timeout 60 go test", "ls; make test", "rm -rf build && make test", "node --test",
			"set -o pipefail; go test | tail", "set -euo pipefail && make test 2>&1 | tee log", "export A=1; pytest", "coverage run -m pytest", ". .venv/bin/activate && pytest",
		},
		false: {
			"go test || true", "true || go test", "go test | tail", "go test; true", "go test &", "! go test", "pytest --version", "pytest --collect-only", "go test -c", "go test -run=^$", "go test -list .",
			"go test -count=0", "echo go test", "echo $(go test)", "exit 0; go test", "trap 'exit 0' EXIT; go test", "go() { true; }; go test", "make -n test", "make -i test", "make", "make -C test",
			"cargo test --no-run", "mvn test -DskipTests", "gradle check -x test", "npm test --if-present", "PATH=. pytest", "GOFLAGS=-n go test", "go test -exec true", "xargs -r go test", "go build",
			"(set -o pipefail); go test | tail", "set -o pipefail & go test | tail", "set -o pipefail; set +o pipefail; go test | tail", "if go test; then ls; fi",
			"export GOFLAGS=-n; go test", "go test || exit 0", "pnpm -r test",
		},
	} {
		for _, line := range lines {
			if effect, err := (guard.CommandPolicy{}).Preview(ctx, tool.Command{Line: line}); err != nil || effect.Command.Test != want {
				t.Errorf("%q: want Test %v (error: %v)", line, want, err)
			}
		}
	}
}

func TestLinksAreFollowedWhereNoneLeadsOut(t *testing.T) {
	is, ctx := is.New(t), project(t)
	for _, link := range []string{"src/out", "src/settings"} {
		is.NoErr(os.Remove(filepath.Join(workspace.From(ctx).Dir(), link)))
	}
	python := filepath.Join(t.TempDir(), "python3.12")
	is.NoErr(os.WriteFile(python, nil, 0o755))
	is.NoErr(os.Symlink(python, filepath.Join(workspace.From(ctx).Dir(), "src/python")))
	for line, want := range map[string]tool.Class{
		"grep -Rn x src": tool.Safe, "diff -r src deep": tool.Safe, "find . -name '*.go' | xargs wc -l": tool.Dev, "git ls-files | xargs grep -n x": tool.Dev,
		"echo .env | xargs grep x": tool.Dangerous, "find . -printf .env | xargs grep x": tool.Dangerous, "find . | xargs grep x <a.txt": tool.Dangerous,
		"find . | xargs rm": tool.Dangerous,
	} {
		if got := classOf(ctx, guard.CommandPolicy{}, tool.Command{Line: line}); got != want {
			t.Errorf("%q is %s, want %s", line, got, want)
		}
	}
}

func TestPolicy(t *testing.T) {
	is, ctx := is.New(t), project(t)
	line := func(text string) tool.Command { return tool.Command{Line: text} }

	policy := guard.CommandPolicy{Safe: []string{"lint.sh", "kubectl get"}, Blocked: []string{"^git push"}}
	is.Equal(classOf(ctx, policy, line("./lint.sh src && kubectl get pods")), tool.Safe)
	is.Equal(classOf(ctx, policy, line("kubectl delete pods")), tool.Dangerous)
	is.Equal(classOf(ctx, policy, line("./lint.sh .env")), tool.Dangerous)
	for _, push := range []string{"git push", `ls; "git"   push`, "git -C src push", "env A=1 /usr/bin/git push", "sh -c 'git push'"} {
		is.Equal(classOf(ctx, policy, line(push)), blocked)
	}
	is.Equal(classOf(ctx, policy, tool.Command{Line: "ls", Env: []string{"LD_PRELOAD=x"}}), tool.Dangerous)
	is.Equal(classOf(ctx, policy, tool.Command{Line: "cat settings", Dir: "src"}), tool.Dangerous)
	is.Equal(classOf(ctx, guard.CommandPolicy{AllowedOnly: true, AllowDangerous: true}, line("rm a.txt")), blocked)
	is.Equal(classOf(ctx, guard.CommandPolicy{Safe: []string{"sudo"}, AllowDangerous: true}, line("sudo ls")), blocked)
	is.True(guard.CommandPolicy{Blocked: []string{"("}}.Validate() != nil)

	effect, err := policy.Preview(ctx, line("cd src && echo x >../alias/new 2>>log; rm b.go"))
	is.NoErr(err)
	is.True(effect.Confirm != "")
	is.Equal(effect.Command.Writes, []string{"alias/new", "secrets/new", "src/b.go", "src/log"})
	effect, err = guard.CommandPolicy{AllowDangerous: true}.Preview(ctx, line("rm a.txt"))
	is.NoErr(err)
	is.Equal(effect.Confirm, "")
}

func FuzzCommandPolicy(f *testing.F) {
	for _, lines := range classes {
		for _, line := range lines {
			if len(line) < 100 {
				f.Add(line)
			}
		}
	}
	ctx := project(f)
	f.Fuzz(func(t *testing.T, line string) {
		effect, err := guard.CommandPolicy{}.Preview(ctx, tool.Command{Line: line})
		if err != nil || effect.Command.Class == tool.Dangerous {
			return
		}
		if _, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err != nil {
			t.Fatalf("%q is %s but does not parse: %v", line, effect.Command.Class, err)
		}
		if effect.Command.Class == tool.Safe && (len(effect.Command.Writes) > 0 || effect.Command.Test) {
			t.Fatalf("%q is safe but writes or tests", line)
		}
		if class := classOf(ctx, guard.CommandPolicy{}, tool.Command{Line: "rm a.txt\n" + line}); class == tool.Safe || class == tool.Dev {
			t.Fatalf("%q hides the command before it", line)
		}
	})
}
