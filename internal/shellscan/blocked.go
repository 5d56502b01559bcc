package shellscan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	shells       = "sh bash dash zsh ksh ash fish"
	runsDownload = "it runs a download as a program"
	tooComplex   = "it is too complex to check; split it up"
	writesDisk   = "it writes to a device"
)

var (
	disk          = lazy(`^/+dev/+(sd|hd|vd|xvd|nvme|mmcblk|r?disk|mapper|dm-|md|loop|mem|kmem)`)
	worldWritable = lazy(`^[0-7]*777$|^(a|ugo)[+=]rwx$`)
	separators    = lazy("[;&|()`\n]+")
)

// forbidden says why a command may never run, or returns "".
func (a *analysis) forbidden(program string, c invocation) string {
	words := c.words()[1:]
	has := func(match func(string) bool) bool { return slices.ContainsFunc(words, match) }
	switch {
	case in(program, "sudo sudoedit su doas pkexec run0"):
		return program + " takes another user's rights"
	case strings.HasPrefix(program, "mkfs"), in(program, "mke2fs mkswap wipefs fdisk sfdisk parted blkdiscard diskpart"),
		program == "format" && has(func(word string) bool { return len(word) == 2 && word[1] == ':' }):
		return program + " erases disks"
	case in(program, "shutdown reboot halt poweroff"), program == "systemctl" && flag(words, "reboot poweroff halt") != "":
		return "it stops the machine"
	case program == "kill" && len(words) > 1 && words[len(words)-1] == "-1":
		return "it ends every process"
	case program == "chmod" && has(worldWritable().MatchString):
		return "chmod 777 lets everyone change and run a file"
	case program == "dd" && has(func(word string) bool {
		to, ok := strings.CutPrefix(word, "of=")
		return ok && strings.HasPrefix(path.Clean(to), "/dev/") && !in(to, "/dev/null /dev/stdout /dev/stderr")
	}):
		return writesDisk
	case in(program, "rm chmod chown") && option(words, "rR", "recursive") != "" && has(a.isVital),
		program == "find" && slices.Contains(words, "-delete") && a.isVital(words[0]):
		return "it would destroy the system or the home folder"
	}
	return ""
}

func (a *analysis) isVital(name string) bool {
	if strings.HasSuffix(name, "/*") {
		name = name[:len(name)-1]
	}
	name = path.Clean(name)
	return name == path.Clean(a.home()) || in(name, "/ ~ $HOME /bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /srv /usr /var /Users /System /Library")
}

// unparsed looks for forbidden commands in text that a shell may understand though the parser does not.
func (a *analysis) unparsed(line string) {
	for _, part := range separators().Split(line, -1) {
		var c invocation
		for word := range strings.FieldsSeq(part) {
			c.args = append(c.args, arg{text: strings.Trim(word, `"'`)})
		}
		if len(c.args) == 0 {
			continue
		}
		if why := a.forbidden(path.Base(c.args[0].text), c); why != "" {
			a.block(why)
		}
	}
}

// calls reports whether match accepts any simple command in node, given its words without wrappers.
func calls(node syntax.Node, match func(words []string) bool) (found bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && !found {
			words := unwrapped(call)
			found = len(words) > 0 && match(words)
		}
		return !found
	})
	return found
}

func unwrapped(call *syntax.CallExpr) (words []string) {
	for _, word := range call.Args {
		text := source(word)
		if len(words) == 0 {
			if text = path.Base(text); isWrapper(text) || strings.Contains(text, "=") || strings.HasPrefix(text, "-") || isNumber(text) {
				continue
			}
		}
		words = append(words, text)
	}
	return words
}

func downloads(node syntax.Node) bool {
	return calls(node, func(words []string) bool { return in(words[0], "curl wget") })
}

// runsInput reports whether node holds an interpreter that takes its program from standard input.
func runsInput(node syntax.Node) bool {
	return calls(node, func(words []string) bool {
		bare := !slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		if in(words[0], shells) {
			return bare || option(words, "s", "") != "" || slices.Contains(words, "/dev/stdin")
		}
		return bare && option(words, "mcep", "") == "" && (isPython(words[0]) || in(words[0], "node perl ruby php"))
	})
}

// runsText reports whether a command runs its own arguments as shell code.
func runsText(call *syntax.CallExpr) bool {
	words := unwrapped(call)
	return len(words) > 0 && in(words[0], shells+" eval source .")
}

func forksItself(f *syntax.FuncDecl) (found bool) {
	if f.Name == nil {
		return false
	}
	syntax.Walk(f.Body, func(n syntax.Node) bool {
		if stmt, ok := n.(*syntax.Stmt); ok && stmt.Background {
			found = found || calls(stmt, func(words []string) bool { return words[0] == f.Name.Value })
		}
		return !found
	})
	return found
}
