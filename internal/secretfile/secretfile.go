// Package secretfile holds the one list of the file names that mark a secret.
package secretfile

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

var (
	// settings hold names and values, as .env does. The other secret files hold a key, or passwords in a form of their own.
	settings   = []string{".env", ".envrc", ".dev.vars", ".npmrc", ".pypirc"}
	names      = append([]string{".netrc", "_netrc", ".pgpass", ".git-credentials"}, settings...)
	extensions = []string{".env", ".pem", ".key", ".p12", ".pfx", ".ppk"}
	// An SSH key is a secret with no extension, and also as a backup copy.
	sshKeys = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	backups = []string{".bak", ".old", ".orig", ".txt"}
	// A file that starts with one of these is a secret unless it is a template. So is one that ends in .env.
	prefixes  = []string{".env.", ".envrc.", ".dev.vars."}
	templates = []string{"example", "sample", "template"}
)

// plain returns a name in lower case, and without what does not make it another file to Windows or to an editor.
func plain(name string) string { return strings.ToLower(strings.TrimRight(name, ". ~")) }

func hasPrefix(name string, among []string) bool {
	return slices.ContainsFunc(among, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsTemplate reports the name of a file that shows what a secret one should hold, such as .env.example or sample.env.
func IsTemplate(name string) bool {
	name = plain(name)
	if stem, ok := strings.CutSuffix(name, ".env"); ok {
		return slices.Contains(templates, stem[strings.LastIndexByte(stem, '.')+1:])
	}
	return hasPrefix(name, prefixes) && slices.Contains(templates, strings.TrimPrefix(path.Ext(name), "."))
}

// HoldsSettings reports whether a secret file with this name holds names and values, as .env does.
func HoldsSettings(name string) bool {
	name = plain(name)
	return slices.Contains(settings, name) || hasPrefix(name, prefixes) || path.Ext(name) == ".env"
}

// Match reports whether a file or folder with this name is secret, in any letter case. That includes .git,
// whose config can hold a token.
func Match(name string) bool {
	// Windows opens the same file for "a.", "a " and "a:stream".
	if stem, _, hasStream := strings.Cut(name, ":"); hasStream && Match(stem) {
		return true
	}
	name = plain(name)
	extension := path.Ext(name)
	switch {
	case name == ".git", name == "git~1", slices.Contains(names, name):
		return true
	case slices.Contains(extensions, extension), hasPrefix(name, prefixes):
		return !IsTemplate(name)
	case extension == "" || slices.Contains(backups, extension):
		return hasPrefix(name, sshKeys)
	}
	return false
}

// GitAttributes returns the lines of a gitattributes file that keeps the same files out of git's diffs.
func GitAttributes() string {
	var lines strings.Builder
	set := func(attribute, prefix string, endings ...string) { // of the lines that match a name, git obeys the last
		for _, ending := range endings {
			for _, c := range prefix + ending {
				if unicode.IsLower(c) { // git matches in one letter case only
					fmt.Fprintf(&lines, "[%c%c]", c, unicode.ToUpper(c))
				} else {
					lines.WriteRune(c)
				}
			}
			lines.WriteString(" " + attribute + "\n")
		}
	}
	for _, key := range sshKeys {
		set("-diff", key, "*")
		set("!diff", key, "*.*")
		set("-diff", key+"*", backups...)
	}
	for _, prefix := range prefixes {
		set("-diff", prefix, "*")
		set("!diff", prefix, templates...)
	}
	set("-diff", "", names...)
	set("-diff", "*", extensions...)
	for _, name := range names {
		set("-diff", name, "~")
	}
	for _, extension := range extensions {
		set("-diff", "*"+extension, "~")
	}
	for _, template := range templates {
		set("!diff", "", template+".env", "*."+template+".env")
	}
	return lines.String()
}

// InPath reports whether any element of a path, which has forward slashes, is a secret's name.
func InPath(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if Match(element) {
			return true
		}
	}
	return false
}

// InHome lists the credentials under a home folder, with spaces between them.
const InHome = `.architect .ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .env
	.vault-token .password-store .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
	.local/share/uv/credentials .gradle/gradle.properties .cache/huggingface/token .claude .claude.json .codex .gemini .mozilla
	.config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/sops .config/rclone .config/git/credentials
	.config/google-chrome .config/chromium .local/share/keyrings .bash_history .zsh_history
	Library/Keychains Library/Cookies`

// InSystem lists those of the whole machine.
const InSystem = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /run/secrets /run/credentials"
