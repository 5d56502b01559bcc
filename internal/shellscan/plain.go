package shellscan

import (
	"strings"

	"github.com/architect-sdk/architect/tool"
)

// fileUtilities run no other program, unless an option says so. The classifier takes such an option for dangerous.
const fileUtilities = "cat head tail ls wc grep rg find sed sort uniq cut tr nl diff stat file tree jq pwd true echo printf tee mkdir touch"

// Plain reports whether a command runs nothing but the system's file utilities, and waits for each of them.
// Such a command runs no code that a model could have written, and leaves no process behind.
func (r Report) Plain(line string) bool {
	for _, command := range r.Commands {
		if program, _, _ := strings.Cut(command, " "); !in(program, fileUtilities) {
			return false
		}
	}
	line = strings.NewReplacer("&&", "", ">&", "").Replace(line)
	return !r.shadowed && r.Class != tool.Dangerous && r.Blocked == "" && !strings.ContainsAny(line, "&") && !strings.Contains(line, "<(") && !strings.Contains(line, ">(") &&
		!strings.Contains(line, "coproc")
}
