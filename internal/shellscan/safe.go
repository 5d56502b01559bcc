package shellscan

import (
	"slices"
	"strings"
)

// A reader is a program that only reads, unless it is given one of these options.
type reader struct {
	letters, long string
	content       bool // it shows what files hold, not only their names
	grammar
}

func readerFor(program string) (reader, bool) {
	switch program {
	case "cat", "head", "tail", "nl", "tac", "paste", "comm", "cmp", "od", "hexdump", "fold", "rev", "column", "uniq":
		return reader{content: true}, true
	case "cut":
		return reader{content: true, grammar: grammar{text: "bcdf", longText: "delimiter"}}, true
	case "jq":
		return reader{letters: "fL", long: "from-file library-path run-tests", content: true}, true
	case "wc":
		return reader{long: "files0-from"}, true
	case "du":
		return reader{letters: "L", long: "files0-from dereference"}, true
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum":
		return reader{letters: "c", long: "check"}, true
	case "ls":
		return reader{letters: "L", long: "dereference"}, true
	case "stat", "df", "realpath", "readlink":
		return reader{}, true
	case "file":
		return reader{letters: "CfmzZ", long: "compile files-from magic-file uncompress uncompress-noreport"}, true
	case "tree":
		return reader{letters: "olR", grammar: grammar{text: "IPL", other: "HTo"}}, true
	case "sort":
		return reader{"oT", "output compress-program files0-from temporary-directory", true, grammar{text: "tkS", other: "oTy"}}, true
	case "diff":
		return reader{letters: "l", long: "paginate from-file to-file", content: true}, true
	case "grep", "egrep", "fgrep":
		return reader{"S", "", true, grammar{"eABCm", "regexp include exclude exclude-dir", "fdDX"}}, true
	case "rg":
		return reader{"Lz", "pre follow search-zip hostname-bin", true, grammar{"eABCmgtTr", "regexp glob iglob type", "fdEjM"}}, true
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
	case in(program, "pwd true false : which whoami id uname nproc basename dirname tr seq sleep type"),
		program == "hostname" && len(words) == 1,
		program == "printf" && len(words) > 1 && !strings.HasPrefix(words[1], "-") && !assigningFormat().MatchString(words[1]),
		program == "date" && (len(words) == 1 || len(words) == 2 && (in(words[1], "-u -I -R -Iseconds") || strings.HasPrefix(words[1], "+"))),
		program == "printenv":
		a.allKnown(c)
	case program == "exit" && (len(words) == 1 || len(words) == 2 && isNumber(words[1])):
		a.derailed = true
	case program == "set" && strictMode().MatchString(strings.Join(words, " ")):
	case program == "test", program == "[" && words[len(words)-1] == "]":
		return a.condition(c)
	case program == "sed":
		return a.sed(c)
	case program == "tee" && len(afterOptions(words[1:], "-a --append", "")) == len(c.operands()):
		a.allKnown(c) // targets has judged its files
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

// The parts of a sed script that only prints. A class must not hold the delimiter, where seds disagree.
const (
	sedRegexp  = `/(\\[^\n]|\[\[:\w+:\]\]|\[\^?[^]/\[\\\n^][^]/\[\\\n]*\]|[^/\\\[\n])*/`
	sedAddress = `(\+?\d+|\$|` + sedRegexp + `)`
	sedCommand = ` *(` + sedAddress + `(,` + sedAddress + `)?!?)? *([pdq=]|s` + sedRegexp + `(\\[^\n]|[^/\\\n])*/[gipI\d]*) *`
)

var (
	printingScript  = lazy(`^` + sedCommand + `(;` + sedCommand + `)*;?$`)
	assigningFormat = lazy(`%[^a-zA-Z]*[hjlLtz]*n`)
	strictMode      = lazy(`^set( -[eux]+| -[eux]*o (pipefail|errexit|nounset))+$`)
	loadsModule     = lazy(`\b(import|include|modulemeta)\b`)
)

// sed reports whether the command is one that prints and does nothing else.
func (a *analysis) sed(c invocation) bool {
	rest := afterOptions(c.words()[1:], "-n -E -r -nE -En", "")
	if len(rest) > 0 && in(rest[0], "-e -ne") {
		rest = rest[1:]
	}
	if len(rest) == 0 || !printingScript().MatchString(rest[0]) || slices.ContainsFunc(rest, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return false
	}
	a.allKnown(c)
	a.paths(c.from(len(c.args)-len(rest)), a.read)
	return true
}

// condition reports whether a test only looks at a file or a text.
func (a *analysis) condition(c invocation) bool {
	args := c.args[1:]
	if c.args[0].text == "[" {
		args = args[:len(args)-1]
	}
	if len(args) > 0 && args[0].text == "!" {
		args = args[1:]
	}
	switch {
	case len(args) != 2:
		return false
	case in(args[0].text, "-e -f -d -s -x -r -w -L"):
		a.name(args[1], c.dir)
	case !in(args[0].text, "-z -n") || args[1].unknown && !args[1].printed:
		return false
	case args[1].unknown: // it may split into more of a condition
		a.dev()
	}
	return true
}

func (a *analysis) allKnown(c invocation) {
	for _, arg := range c.args {
		if arg.unknown {
			a.dangerous("%s is not known before it runs", arg.text)
		}
	}
}

func (a *analysis) readFiles(program string, r reader, c invocation) {
	a.allKnown(c)
	// In a cluster, tree takes each value from the next argument, so no letter is a value.
	if bad := option(c.words()[1:], r.letters, ""); program == "tree" && bad != "" {
		a.dangerous("tree %s may write or read more than it names", bad)
	}
	c = c.withoutText(r.grammar)
	words, operands := c.words(), c.operands()
	if bad := option(words[1:], r.letters, r.long); bad != "" {
		a.dangerous("%s %s may write, run or read more than it names", program, bad)
	}
	if program == "uniq" && (len(operands) > 1 || len(operands) == 1 && words[len(words)-1] != operands[0].text) {
		a.dangerous("uniq writes to its second file")
	}
	if in(program, "grep egrep fgrep rg") {
		c = c.withoutPattern()
		if option(words[1:], "R", "dereference-recursive") != "" {
			a.followLinks(program)
		}
		recursive := program == "rg" || option(words[1:], "rd", "recursive directories") != ""
		// With options that take values among them, it is not certain that any operand is a path.
		if recursive && (len(operands) < 2 || slices.ContainsFunc(operands[1:], func(x arg) bool { return !a.exists(x, c.dir) }) ||
			option(words[1:], "ABCDEMTdefgjmt", "regexp file glob type include exclude context max-count replace label") != "") {
			a.read(arg{text: "."}, c.dir)
		}
	}
	if program == "diff" && slices.ContainsFunc(operands, func(x arg) bool { return a.isFolder(x, c.dir) }) {
		a.followLinks(program)
	}
	if program == "jq" && slices.ContainsFunc(words, loadsModule().MatchString) {
		a.dangerous("jq may read a file that its filter names")
	}
	if rest := afterOptions(words[1:], "-r -c -e -S -s -j -M -n --raw-output --compact-output", ""); program == "jq" && strings.HasPrefix(wordAt(rest, 0), ".") {
		c = c.from(len(words) - len(rest)) // a filter such as .key is no path
	}
	if r.content {
		a.paths(c, a.read)
	} else {
		a.paths(c, a.mention)
	}
}

func (a *analysis) find(c invocation) {
	a.allKnown(c)
	for i := 1; i < len(c.args); i++ {
		switch word := c.args[i].text; {
		case in(word, "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -maxdepth -mindepth -size -mtime -mmin -newermt -perm -user -printf"):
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
		return in(program, "node npm yarn pnpm gcc")
	}
	return word == "-version" && in(program, "java javac")
}
