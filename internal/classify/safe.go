package classify

import (
	"slices"
	"strings"
)

// A reader is a program that only reads, unless it is given one of these options.
type reader struct {
	letters, long string
	content       bool // it shows what files hold, not only their names
}

func readerFor(program string) (reader, bool) {
	switch program {
	case "cat", "head", "tail", "nl", "tac", "cut", "paste", "comm", "cmp", "od", "fold", "rev", "column", "uniq":
		return reader{content: true}, true
	case "wc", "du":
		return reader{letters: "L", long: "files0-from dereference"}, true
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum":
		return reader{letters: "c", long: "check"}, true
	case "ls":
		return reader{letters: "L", long: "dereference"}, true
	case "stat", "realpath", "readlink":
		return reader{}, true
	case "file":
		return reader{letters: "CfmzZ", long: "compile files-from magic-file uncompress uncompress-noreport"}, true
	case "tree":
		return reader{letters: "olR"}, true
	case "sort":
		return reader{"oT", "output compress-program files0-from temporary-directory", true}, true
	case "diff":
		return reader{"lr", "paginate recursive from-file to-file", true}, true
	case "grep", "egrep", "fgrep":
		return reader{"RS", "dereference-recursive", true}, true
	case "rg":
		return reader{"Lz", "pre follow search-zip hostname-bin", true}, true
	}
	return reader{}, false
}

// reader classifies a command if it is one of the usual reading ones.
func (a *analysis) reader(program string, c invocation) bool {
	words := c.words()
	switch {
	case program == "echo":
		if i := slices.IndexFunc(c.args, func(x arg) bool { return x.unknown && !x.printed }); i >= 0 {
			a.dangerous("%s is not known before it runs", words[i])
		}
	case in(program, "pwd true false : which whoami id uname nproc basename dirname tr seq sleep"),
		program == "printf" && len(words) > 1 && !strings.HasPrefix(words[1], "-") && !assigningFormat().MatchString(words[1]),
		program == "date" && (len(words) == 1 || len(words) == 2 && (words[1] == "-u" || strings.HasPrefix(words[1], "+"))),
		program == "printenv":
		a.allKnown(c)
	case program == "test" && len(words) == 3 && in(words[1], "-e -f -d -s -x -r -w -L"):
		a.name(c.args[2], c.dir)
	case program == "sed" && len(words) > 2 && words[1] == "-n" && printsLines().MatchString(words[2]) && option(words[3:], alphabet, "") == "" &&
		!slices.ContainsFunc(words[3:], func(word string) bool { return strings.HasPrefix(word, "--") }):
		a.allKnown(c)
		a.paths(c.from(2), a.read)
	case program == "find":
		a.find(c)
	default:
		r, ok := readerFor(program)
		if ok {
			a.readFiles(program, r, c)
		}
		return ok
	}
	return true
}

const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var (
	printsLines     = lazy(`^(\d+|\$)(,(\d+|\$))?p$`)
	assigningFormat = lazy(`%[^a-zA-Z]*[hjlLtz]*n`)
)

func (a *analysis) allKnown(c invocation) {
	for _, arg := range c.args {
		if arg.unknown {
			a.dangerous("%s is not known before it runs", arg.text)
		}
	}
}

func (a *analysis) readFiles(program string, r reader, c invocation) {
	a.allKnown(c)
	words, operands := c.words(), c.operands()
	if bad := option(words[1:], r.letters, r.long); bad != "" {
		a.dangerous("%s %s may write, run or read more than it names", program, bad)
	}
	if program == "uniq" && (len(operands) > 1 || len(operands) == 1 && words[len(words)-1] != operands[0].text) {
		a.dangerous("uniq writes to its second file")
	}
	if in(program, "grep egrep fgrep rg") {
		if option(words[1:], "ef", "regexp file files exclude-from ignore-file") == "" && len(operands) > 0 {
			pattern := 1 + slices.Index(c.args[1:], operands[0])
			c.args = slices.Delete(slices.Clone(c.args), pattern, pattern+1)
		}
		recursive := program == "rg" || option(words[1:], "rd", "recursive directories") != ""
		// With options that take values among them, it is not certain that any operand is a path.
		if recursive && (len(operands) < 2 || slices.ContainsFunc(operands[1:], func(x arg) bool { return !a.exists(x, c.dir) }) ||
			option(words[1:], "ABCDEMTdefgjmt", "regexp file glob type include exclude context max-count replace label") != "") {
			a.read(arg{text: "."}, c.dir)
		}
	}
	if program == "diff" && slices.ContainsFunc(operands, func(x arg) bool { return a.isFolder(x, c.dir) }) {
		a.dangerous("diff follows the links in a folder")
	}
	if r.content {
		a.paths(c, a.read)
	} else {
		a.paths(c, func(target arg, dir string) { a.name(target, dir) })
	}
}

func (a *analysis) exists(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	return resolved != "" && a.stat(resolved) != nil
}

func (a *analysis) isFolder(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	if resolved == "" {
		return false
	}
	info := a.stat(resolved)
	return info != nil && info.IsDir()
}

func (a *analysis) find(c invocation) {
	a.allKnown(c)
	for i := 1; i < len(c.args); i++ {
		switch word := c.args[i].text; {
		case in(word, "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -maxdepth -mindepth -size -mtime -mmin -perm -user -printf"):
			i++
		case in(word, "( ) ! -not -o -or -a -and -print -print0 -prune -empty -ls -depth -xdev -executable -readable -newer -quit -P"):
		case in(word, "-exec -execdir -ok -okdir"):
			a.dangerous("find %s runs a command", word)
			a.run(c.from(i + 1))
			return
		case strings.HasPrefix(word, "-"):
			a.dangerous("find %s may change files or follow links", word)
		default:
			a.name(c.args[i], c.dir)
		}
	}
}

func isVersionCheck(program, word string) bool {
	switch word {
	case "--version":
		return isPython(program) || in(program, "git node npm yarn pnpm bun deno cargo rustc rustup java javac mvn gradle make cmake "+
			"gcc g++ cc clang pip pip3 uv poetry pytest mypy ruff black tsc eslint prettier ruby php perl dotnet docker bash golangci-lint")
	case "version":
		return in(program, "go git")
	case "-V":
		return isPython(program) || in(program, "cargo rustc")
	case "-v":
		return in(program, "node npm")
	}
	return word == "-version" && in(program, "java javac")
}

// gitVerb returns the index of the word after git's own options.
func gitVerb(words []string) int {
	i := 1
	for ; i < len(words) && strings.HasPrefix(words[i], "-"); i++ {
		if in(words[i], "-C -c --git-dir --work-tree --namespace --config-env") {
			i++
		}
	}
	return min(i, len(words))
}

func (a *analysis) git(c invocation) {
	a.allKnown(c)
	words := c.words()
	verb := gitVerb(words)
	for i := 1; i < verb; i++ {
		switch {
		case words[i] == "-C" && i+1 < verb:
			i++
			if c.dir = a.name(c.args[i], c.dir); c.dir == "" {
				c.dir = nowhere
			}
		case !in(words[i], "--no-pager -P --no-optional-locks"):
			a.dangerous("git %s may change what runs", words[i])
		}
	}
	if verb == len(words) {
		return
	}
	c, words = c.from(verb), words[verb:]
	if !gitReads(words[0], words[1:]) {
		a.dangerous("git %s is not a reading command", words[0])
	}
	// --text and its kin would show what the attributes of secret files keep out of a diff.
	letters := ""
	if in(words[0], "diff log show grep whatchanged stash reflog") {
		letters = "aO"
	}
	for _, word := range words[1:] {
		if len(word) > 2 && strings.Contains("SG", word[1:2]) || word == "--" { // the rest is text to look for
			continue
		}
		if option([]string{word}, letters, "output ext-diff textconv text binary no-index open-files-in-pager contents "+
			"untracked no-exclude-standard help show-signature filters alternate-refs") != "" || words[0] == "status" && option([]string{word}, "v", "verbose") != "" {
			a.dangerous("git %s may write, run or read more than it names", word)
		}
	}
	a.paths(c, func(target arg, dir string) { a.name(target, dir) })
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "--") {
			continue
		}
		for _, rest, found := strings.Cut(word, ":"); found; _, rest, found = strings.Cut(rest, ":") { // REV:path, :0:path, -L1,5:path
			a.name(arg{text: strings.TrimLeft(rest, "!^")}, c.dir)
			if !strings.HasPrefix(rest, ".") || !strings.Contains(rest, "./") {
				a.name(arg{text: strings.TrimLeft(rest, "!^")}, ".")
			}
		}
	}
}

func gitReads(verb string, rest []string) bool {
	only := func(list string) bool {
		return !slices.ContainsFunc(rest, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return !in(name, list) && (strings.HasPrefix(word, "-") || rest[0] != "--list" && rest[0] != "-l")
		})
	}
	switch verb {
	case "branch":
		return only("-a -r -v -vv -av -avv -l --all --remotes --list --verbose --show-current --merged --no-merged --sort --format --no-color")
	case "tag":
		return only("-l -n --list --sort --format")
	case "remote":
		return len(rest) == 0 || len(rest) == 1 && rest[0] == "-v" || rest[0] == "get-url"
	case "stash":
		return len(rest) > 0 && in(rest[0], "list show")
	case "reflog":
		return len(rest) == 0 || rest[0] == "show"
	}
	return in(verb, "status diff log show blame grep shortlog describe rev-parse rev-list ls-files ls-tree merge-base show-ref check-ignore")
}
