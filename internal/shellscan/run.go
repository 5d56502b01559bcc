package shellscan

import (
	"path"
	"slices"
	"strings"
)

// run classifies one simple command, and reports whether its success means that tests passed.
func (a *analysis) run(c invocation) (test bool) {
	defer a.leave()
	if !a.enter() || len(c.args) == 0 {
		return false
	}
	a.programs.note(c)
	words := c.words()
	program := words[0]
	base := strings.ToLower(path.Base(program))
	a.Parts = append(a.Parts, strings.Join(words, " "), strings.Join(append([]string{base}, words[1:]...), " "))
	a.seen += 50 + len(a.Parts[len(a.Parts)-1])
	if base == "git" {
		a.Parts = append(a.Parts, "git "+strings.Join(words[gitVerb(words):], " "))
	}
	if why := a.forbidden(base, c); why != "" {
		a.block(why)
	}
	a.targets(base, c)
	a.irreversible(base, c)
	if in(path.Dir(program), "/bin /usr/bin /usr/local/bin") {
		program = path.Base(program)
	}

	faults := a.faults
	a.checkEnv(c.env)
	switch {
	case c.args[0].unknown:
		a.dangerous("the program %s is not known before it runs", program)
		a.derailed = true
	case Listed(a.safe, words):
		a.paths(c, a.read)
	case isWrapper(base):
		if program != base {
			a.dangerous("%s is not a known command", program)
		}
		test = a.unwrap(base, c)
	case len(words) == 2 && isVersionCheck(program, words[1]):
	case program == "git":
		a.git(c)
	case a.reader(program, c):
	default:
		var known bool
		known, test = a.developer(program, c)
		if !known {
			a.dangerous("%s is not a known reading, build or test command", program)
			a.derailed = a.derailed || in(program, "exit exec return trap eval alias hash enable shopt builtin source .") &&
				!strings.HasSuffix(words[len(words)-1], "/bin/activate")
			a.inner(base, c)
		}
		a.dev()
		a.paths(c, a.mention)
	}
	return test && a.faults == faults
}

// Listed reports whether a simple command starts with the words of an entry in safe.
func Listed(safe, words []string) bool {
	return slices.ContainsFunc(safe, func(entry string) bool {
		prefix := strings.Fields(entry)
		return len(prefix) > 0 && len(prefix) <= len(words) && slices.Equal(prefix[1:], words[1:len(prefix)]) &&
			strings.TrimPrefix(prefix[0], "./") == strings.TrimPrefix(words[0], "./")
	})
}

// paths passes check every argument that may be a path, the values of options included.
func (a *analysis) paths(c invocation, check func(arg, string)) {
	endsOptions := slices.Contains(c.args, arg{text: "--"})
	for _, target := range c.args[1:] {
		if target.unknown || !strings.HasPrefix(target.text, "-") || endsOptions {
			check(target, c.dir)
		}
		name, value, hasValue := strings.Cut(target.text, "=")
		switch {
		case strings.HasPrefix(value, "~"):
			a.dangerous("%s may be outside the workspace", value)
		case hasValue && !in(name, "--include --exclude --exclude-dir --glob --format --pretty"):
			a.name(arg{text: value}, c.dir)
		case !hasValue && len(name) > 2 && name[0] == '-' && name[1] != '-':
			for i := 2; i < min(len(name), 24); i++ { // any letter may be the option that takes the rest
				if rest := name[i:]; rest != "/" {
					a.name(arg{text: rest}, c.dir)
				}
			}
		}
	}
}

// targets records what the common file commands change, so that guardrails judge it as they do a redirect.
func (a *analysis) targets(program string, c invocation) {
	operands := c.operands()
	switch {
	case len(operands) == 0:
		return
	case in(program, "tee touch mkdir rm rmdir unlink mv truncate shred"):
	case in(program, "cp ln install"):
		to := operands[len(operands)-1]
		sources := operands[:len(operands)-1]
		if program == "cp" && len(sources) == 1 && a.startsSettings(sources[0], to, c.dir) {
			a.dev()
			a.read(sources[0], c.dir)
			return
		}
		operands = []arg{to}
		if a.isFolder(to, c.dir) {
			operands = nil
			for _, source := range sources {
				operands = append(operands, arg{text: to.text + "/" + path.Base(source.text), unknown: source.unknown})
			}
		}
	case in(program, "chmod chown"), in(program, "sed perl") && option(c.words(), "i", "in-place") != "":
		operands = operands[1:]
	default:
		return
	}
	for _, target := range operands {
		switch {
		case program == "tee":
			a.sink(target, c.dir, flag(c.words(), "-a --append") != "")
		case program == "rm" && a.isRepository(target, c.dir):
			a.DropsGit = true
			a.loses("it deletes %s, with the history in it", target.text)
		default:
			a.write(target, c.dir)
		}
	}
}

// checkEnv refuses variables that may change which code a program runs. With any other that is not known to be harmless,
// a reading command counts as a build, which runs the project's code anyway.
func (a *analysis) checkEnv(names []string) {
	for _, name := range names {
		switch {
		case in(name, "CI LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE TZ TERM COLUMNS NO_COLOR FORCE_COLOR"):
		case steersCode().MatchString(name) && !in(name, "CARGO_TERM_COLOR CARGO_INCREMENTAL CARGO_NET_OFFLINE"):
			a.dangerous("it sets %s, which may change what runs", name)
		default:
			a.dev()
		}
	}
}

var steersCode = lazy(`(?i)^(PATH|CDPATH|PWD|S?RANDOM|OPTIND|HISTCMD|HOME|RIPGREP_.*|POSIXLY_CORRECT|GLOBIGNORE|IFS|ENV|SHELL.*|PS4|CC|CXX|(LD|DYLD|GIT|XDG|NPM_CONFIG|YARN|CARGO|RUSTC)(_.*)?|BASH.*|` +
	`.*(OPTS|OPTIONS|PAGER|EDITOR)|(GO|MAKE|GNUMAKE|M)FLAGS|GO(ENV|ROOT|TOOLCHAIN)|MAKEFILES|GCONV_PATH|PYTHON(HOME|STARTUP))$|\W`)

func isWrapper(program string) bool {
	return in(program, "env command time timeout nice nohup stdbuf xargs")
}

// unwrap classifies the command that a wrapper runs.
func (a *analysis) unwrap(wrapper string, c invocation) (test bool) {
	words, next := c.words(), 1
	at := func(list string) bool { return next < len(words) && in(words[next], list) }
	switch wrapper {
	case "env":
		for ; next < len(words) && strings.Contains(words[next], "=") && words[next][0] != '-'; next++ {
			name, _, _ := strings.Cut(words[next], "=")
			c.env = append(slices.Clip(c.env), name)
		}
	case "command":
		if at("-v -V") && !slices.ContainsFunc(c.args, func(x arg) bool { return x.unknown }) {
			return false
		}
	case "timeout":
		next = len(words) - len(afterOptions(words[1:], "--preserve-status --foreground", "-k --kill-after -s --signal"))
		if next < len(words) && !strings.HasPrefix(words[next], "-") {
			next++
		}
	case "nice":
		if at("-n") {
			next += 2
		}
	case "stdbuf":
		for at("-oL -eL -o0 -e0") {
			next++
		}
	case "xargs":
		next = len(words) - len(afterOptions(words[1:], "-0 -r -n1", "-n"))
		input := arg{text: "what xargs reads", unknown: true, printed: true}
		if a.fileList && at("wc grep") { // at worst it is grep -R on the workspace
			a.dev()
			a.followLinks(words[next])
			input = arg{text: "."}
		}
		c.args = append(slices.Clip(c.args), input)
	}
	rest := c.from(next)
	if slices.ContainsFunc(c.args[:min(next, len(c.args))], func(x arg) bool { return x.unknown }) ||
		len(rest.args) > 0 && (strings.HasPrefix(rest.args[0].text, "-") || rest.args[0].text == "cd") {
		a.dangerous("%s has arguments that may change what runs", wrapper)
		a.anySuffix(c)
		return false
	}
	if len(rest.args) == 0 {
		a.checkEnv(c.env)
	}
	return a.run(rest) && wrapper != "xargs"
}

// inner looks into the commands that a dangerous one runs, as they may be blocked or write a protected file.
func (a *analysis) inner(program string, c invocation) {
	words := c.words()
	a.pipefail = a.pipefail && !in(program, "set shopt")
	switch {
	case program == "eval":
		a.script(strings.Join(words[1:], " "), []string{c.dir})
	case in(program, shells) && option(words, "c", "") != "":
		for _, operand := range c.operands() {
			a.script(operand.text, []string{c.dir})
		}
	case in(program, "exec builtin setsid busybox watch ionice chrt taskset flock unshare chroot strace parallel"):
		a.anySuffix(c)
	}
}

// anySuffix takes each of the first few arguments for the start of a command, where it is not clear which one is.
func (a *analysis) anySuffix(c invocation) {
	for i := 1; i < min(len(c.args), 10); i++ {
		word := c.args[i].text
		switch {
		case strings.HasPrefix(word, "-"):
		case strings.Contains(word, " "):
			a.script(word, []string{c.dir})
		default:
			a.run(c.from(i))
		}
	}
}
