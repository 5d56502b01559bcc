package local

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/textfile"
)

// To a program, a hidden file is only empty or missing. So its error does not show that a rule is the cause, and the
// model would try to mend the file. This file finds the rule.

// signsOfNothing are what programs say of a file that is empty, missing or closed to them.
var signsOfNothing = []string{
	"no such file", "enoent", "not found", "cannot find", "can't open", "does not exist", "is empty", "permission denied", "operation not permitted",
}

// explainHidden returns a note if a command seems to have failed on a hidden path, or else "".
func explainHidden(hidden []host.HiddenPath, line, output string, failed bool) string {
	const most = 3
	evidence := line + "\n" + output
	if !failed { // a pipe or a script may hide a failure
		evidence = complaintsIn(output)
	}
	var rules []string
	for _, entry := range hidden {
		if entry.Path == "" || evidence == "" || len(rules) == most {
			continue
		}
		name := strings.TrimSuffix(entry.Path, "/.")
		isWord := !strings.ContainsAny(name, "./") // as a folder named data, which prose may mention too
		isNamed := mentions(evidence, entry.Real) || mentions(evidence, name) && (!isWord || strings.Contains(evidence, name+"/"))
		if !isNamed && (!failed || !setsNameIn(entry, output)) {
			continue
		}
		switch {
		case entry.Secret:
			rules = append(rules, name+" is a secret file")
		case name == entry.Path:
			rules = append(rules, name+" is private or sensitive (guardrails.sensitive_files, or a Read rule)")
		}
	}
	if len(rules) == 0 {
		return ""
	}
	return fmt.Sprintf("The sandbox may be the cause: %s. Commands find such a path empty, or cannot open it. "+
		"The user's copy is intact, so do not make it again. Do without it, or tell the user", strings.Join(rules, "; "))
}

// complaintsIn returns the lines that say that a file was of no use.
func complaintsIn(output string) string {
	var complaints strings.Builder
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		if slices.ContainsFunc(signsOfNothing, func(sign string) bool { return strings.Contains(lower, sign) }) {
			complaints.WriteString(line)
		}
	}
	return complaints.String()
}

// setsNameIn reports whether a file such as .env sets a variable that the output names. A program that loads the
// file says only which variable it lacks.
func setsNameIn(entry host.HiddenPath, output string) bool {
	const shortestName = 5 // a shorter one, such as PORT, may be in the output by chance
	if entry.Dir || !secretfile.HoldsSettings(path.Base(entry.Path)) {
		return false
	}
	for line := range strings.Lines(string(textfile.ToUTF8(textfile.ReadStart(entry.Real, maxSecretFile)))) {
		name, _, isSet := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.TrimSpace(name)
		isVariable := strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
		if isSet && isVariable && len(name) >= shortestName && mentions(output, name) {
			return true
		}
	}
	return false
}

// mentions reports whether a text has a name, and not only as a part of a longer one, as process.env has .env.
func mentions(text, name string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' || strings.IndexByte("0123456789_-", text[i]) >= 0)
	}
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(name)
		hasEnding := strings.HasPrefix(text[end:], ".") && inName(end+1)
		if !inName(start-1) && !inName(end) && !hasEnding {
			return true
		}
		from = start + 1
	}
}
