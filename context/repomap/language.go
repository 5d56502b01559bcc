package repomap

import (
	"path"
	"slices"
	"strings"
)

func languageOf(name string) string { return languages[strings.ToLower(path.Ext(name))] }

var languages = map[string]string{
	".c": "C", ".h": "C", ".cc": "C++", ".cpp": "C++", ".hpp": "C++", ".cs": "C#", ".css": "CSS", ".scss": "CSS",
	".dart": "Dart", ".ex": "Elixir", ".exs": "Elixir", ".go": "Go", ".hs": "Haskell", ".html": "HTML", ".java": "Java",
	".js": "JavaScript", ".jsx": "JavaScript", ".mjs": "JavaScript", ".cjs": "JavaScript", ".json": "JSON",
	".kt": "Kotlin", ".lua": "Lua", ".md": "Markdown", ".php": "PHP", ".proto": "Protobuf", ".ps1": "PowerShell",
	".py": "Python", ".r": "R", ".rb": "Ruby", ".rs": "Rust", ".s": "Assembly", ".scala": "Scala", ".sh": "Shell",
	".sql": "SQL", ".svelte": "Svelte", ".swift": "Swift", ".tf": "Terraform", ".toml": "TOML", ".ts": "TypeScript",
	".tsx": "TypeScript", ".vue": "Vue", ".xml": "XML", ".yaml": "YAML", ".yml": "YAML", ".zig": "Zig",
}

// generated reports whether a name alone shows that a file is binary or minified.
func generated(name string) bool {
	name = strings.ToLower(name)
	switch path.Ext(name) {
	case ".a", ".class", ".dll", ".dylib", ".exe", ".gif", ".gz", ".ico", ".jar", ".jpeg", ".jpg", ".mp3", ".mp4", ".o",
		".pdf", ".png", ".pyc", ".so", ".ttf", ".wasm", ".webp", ".woff", ".woff2", ".zip", ".ds_store":
		return true
	}
	return strings.HasSuffix(name, ".min.js") || strings.HasSuffix(name, ".min.css") || strings.HasSuffix(name, ".js.map")
}

// isSource reports whether a file is in a programming language, and not data or prose.
func isSource(name string) bool {
	return !slices.Contains([]string{"", "JSON", "Markdown", "TOML", "XML", "YAML"}, languageOf(name))
}

// holdsBulk reports whether a folder's name says that it holds many files of one kind that a task seldom needs.
func holdsBulk(name string) bool {
	switch strings.ToLower(strings.Trim(name, "_")) {
	case "locale", "locales", "translations", "l10n", "snapshots", "image_snapshots", "fixtures", "testdata", "golden", "goldens",
		"baselines", "cassettes", "icons":
		return true
	}
	return strings.HasSuffix(name, ".lproj") || strings.HasSuffix(name, "-snapshots")
}
