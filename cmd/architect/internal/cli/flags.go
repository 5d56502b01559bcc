package cli

import (
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
)

// A settingFlag sets one key of the configuration. With sets it is a switch that gives the key that value.
type settingFlag struct{ names, key, sets, usage string }

// Of two switches for one key the later wins, so each pair ends with the safer one.
var settingTable = []settingFlag{
	{"agent a", "run.agent", "", "the agent `NAME`: build, plan, review, resume or one of your own"},
	{"mode m", "run.mode", "", "when to ask for approval: `MODE` is confirm-all, confirm-sensitive, yolo or autonomous"},
	{"workspace w", "workspace.root", "", "the `FOLDER` to work in, or its address: ssh://, docker://, podman:// or k8s://"},
	{"host-command", "run.host_command", "", "work on the machine to whose architect host the shell `LINE` leads"},
	{"host-binary", "run.host_binary", "", "the architect-host `FILE` to copy to a machine that has none"},
	{"dry-run", "run.dry_run", "true", "write nothing, and end with a diff"},
	{"max-steps", "run.max_steps", "", "stop after `N` steps in one turn"},
	{"max-time", "run.max_time", "", "stop a run after `SECONDS`"},
	{"budget", "costs.budget_usd", "", "spend at most `USD`"},
	{"self-eval", "evaluation.mode", "", "have the result judged: `MODE` is off, basic or full"},

	{"model", "llm.model", "", "`MODEL` as PROVIDER/NAME or a known name, or auto, or free"},
	{"provider", "llm.provider", "", "the model's provider, by `NAME`"},
	{"api-base base-url", "llm.api_base", "", "the `URL` of the model's API"},
	{"effort", "llm.reasoning_effort", "", "how hard the model thinks: `LEVEL` is none, minimal, low, medium, high, xhigh or max"},
	{"temperature", "llm.temperature", "", "the sampling temperature `T`"},
	{"max-tokens", "llm.max_tokens", "", "cap each reply at `N` tokens"},
	{"timeout", "llm.timeout", "", "wait at most `SECONDS` for a reply, or for the next piece of a stream"},
	{"no-stream", "llm.stream", "false", "ask for whole replies"},
	{"cache", "llm_cache.enabled", "true", "answer repeated model calls from disk"},
	{"no-cache", "llm_cache.enabled", "false", "do not use the response cache"},

	{"allow-commands allow-shell", "commands.enabled", "true", "let the agent run commands, in a sandbox"},
	{"no-commands", "commands.enabled", "false", "turn commands off, whatever the config says"},
	{"allow-dangerous", "commands.allow_dangerous", "true", "under yolo, run unrecognised commands without asking"},
	{"allow-network", "commands.network", "", "let commands use the network; with =`HOSTS`, only those (commas between them, or registries)"},
	{"no-sandbox", "commands.sandbox", "off", "run commands and gates with no sandbox"},
	{"keep-jobs", "run.keep_jobs", "true", "with --no-sandbox, let jobs such as servers outlive the run"},
	{"allow-web", "web.enabled", "true", "let the agent search the web and fetch pages"},
	{"disable-mcp", "mcp.enabled", "false", "connect to no MCP server"},
	{"no-save", "sessions.save", "false", "do not save the session"},

	{"show-costs", "costs.show", "true", "print at the end where the money went"},
	{"quiet q", "run.quiet", "true", "print only errors to stderr"},
	{"log-level", "logging.level", "", "`LEVEL` on stderr: debug, info, human, warn or error"},
	{"log-file", "logging.file", "", "append every event to `FILE` as JSON lines"},
}

// settingFlags returns the flags that every command takes.
func settingFlags() []cli.Flag {
	flags := []cli.Flag{&cli.StringSliceFlag{Name: "config", Aliases: []string{"c"}, Usage: "add the settings in `FILE`", TakesFile: true}}
	for _, f := range settingTable {
		names := strings.Fields(f.names)
		if f.sets == "" {
			flags = append(flags, &cli.StringFlag{Name: names[0], Aliases: names[1:], Usage: f.usage})
		} else {
			flags = append(flags, switchFlag(names[0], f.usage, names[1:]...))
		}
	}
	return append(flags,
		switchFlag("verbose", "log steps; -vv adds arguments and replies, -vvv whole model calls", "v"),
		&cli.StringFlag{Name: "api-key", Usage: "the model's `KEY`; other users can see it, so prefer a variable"},
	)
}

func switchFlag(name, usage string, aliases ...string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, HideDefault: true}
}

func jsonFlag() cli.Flag { return switchFlag("json", "print the result as JSON") }

// sourcesFrom returns what the command line adds to the configuration, and then more settings.
func sourcesFrom(cmd *cli.Command, more ...config.Setting) config.Sources {
	return config.Sources{Files: cmd.StringSlice("config"), Settings: append(settingsFrom(cmd), more...), APIKey: cmd.String("api-key")}
}

func settingsFrom(cmd *cli.Command) (settings []config.Setting) {
	for _, f := range settingTable {
		name := strings.Fields(f.names)[0]
		switch {
		case !cmd.IsSet(name):
		case f.sets == "":
			settings = append(settings, config.Setting{Key: f.key, Value: cmd.String(name), Origin: "--" + name})
		case cmd.Bool(name):
			settings = append(settings, config.Setting{Key: f.key, Value: f.sets, Origin: "--" + name})
		}
	}
	if n := cmd.Count("verbose"); n > 0 {
		settings = append(settings, config.Setting{Key: "logging.verbose", Value: strconv.Itoa(n), Origin: "--verbose"})
	}
	return settings
}
