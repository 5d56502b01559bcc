package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"
)

// arrange puts the command first, then the flags, then the other arguments. So any flag works in any place,
// and a prompt such as "- one item" is not taken for a flag, nor ends them.
func arrange(root *cli.Command, args []string) []string {
	if len(args) == 0 || slices.Contains(args, "--generate-shell-completion") || slices.Contains(args[1:min(2, len(args))], "completion") {
		return args
	}
	takesValue := map[string]bool{}
	noteValueFlags(root, takesValue)
	var flags, rest []string
	wantsHelp := false
	path, cmd := []string{args[0]}, root
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case arg == "--allow-network": // its value is optional, so the next argument is never taken for it
			flags = append(flags, arg+"=true")
		case arg == "--help", arg == "-h":
			wantsHelp = true
		case isFlag(arg):
			flags = append(flags, arg)
			if !wantsValue(arg, takesValue) {
				continue
			}
			if i++; i == len(args) {
				return slices.Concat(path, flags) // the library reports the missing value
			}
			flags = append(flags, args[i])
		case len(rest) == 0 && cmd.Command(arg) != nil:
			path, cmd = append(path, arg), cmd.Command(arg)
			noteValueFlags(cmd, takesValue) // two commands may have a flag of one name, as with --check
		default:
			rest = append(rest, arg)
		}
	}
	if cmd == root {
		path, flags = habitual(path, flags)
	}
	if wantsHelp { // the library's own help cannot group commands and flags
		return slices.Insert(path, 1, "help")
	}
	if len(rest) == 0 {
		return slices.Concat(path, flags)
	}
	return slices.Concat(path, flags, []string{"--"}, rest)
}

// habitual finds the command for a line that has none, but has a flag which other agents take in place of one.
func habitual(path, flags []string) (withCommand, otherFlags []string) {
	for _, habit := range [][2]string{{"-p", "run"}, {"--print", "run"}, {"--continue", "chat"}, {"--session", "chat"}, {"--resume", "resume"}, {"-r", "resume"}} {
		at := slices.Index(flags, habit[0])
		if at < 0 {
			continue
		}
		if habit[1] != "chat" { // there they are flags too
			flags = slices.Delete(flags, at, at+1)
		}
		return append(path, habit[1]), flags
	}
	return path, flags
}

func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return strings.HasPrefix(name, "-") && strings.Trim(name, "-") != "" && !strings.ContainsFunc(name, unicode.IsSpace)
}

func wantsValue(flag string, takesValue map[string]bool) bool {
	if strings.Contains(flag, "=") {
		return false
	}
	if takes, known := takesValue[strings.TrimLeft(flag, "-")]; known || strings.HasPrefix(flag, "--") {
		return takes
	}
	return takesValue[flag[len(flag)-1:]] // the last of several short flags, as in -va plan
}

func noteValueFlags(cmd *cli.Command, takesValue map[string]bool) {
	for _, flag := range cmd.Flags {
		_, isBool := flag.(*cli.BoolFlag)
		for _, name := range flag.Names() {
			takesValue[name] = !isBool
		}
	}
	for _, sub := range cmd.Commands {
		noteValueFlags(sub, takesValue)
	}
}
