package config

import (
	"math"
	"time"

	"github.com/architect-sdk/architect/guard"
)

// Config is every setting, as [Load] found it. The yaml tags are the keys of the file, and path:"yes" marks a file name.
// You may change a field before you open anything with it. Close it when you are done.
type Config struct {
	LLM         LLM             `yaml:"llm"`
	Workspace   Workspace       `yaml:"workspace"`
	Logging     Logging         `yaml:"logging"`
	Indexer     Indexer         `yaml:"indexer"`
	Context     Context         `yaml:"context"`
	Evaluation  Evaluation      `yaml:"evaluation"`
	Agents      map[string]Role `yaml:"agents" validate:"dive"`
	MCP         MCP             `yaml:"mcp"`
	Commands    Commands        `yaml:"commands"`
	Costs       Costs           `yaml:"costs"`
	Cache       Cache           `yaml:"llm_cache"`
	Hooks       Hooks           `yaml:"hooks"`
	Guardrails  Guardrails      `yaml:"guardrails"`
	Skills      Skills          `yaml:"skills"`
	Memory      Memory          `yaml:"memory"`
	Web         Web             `yaml:"web"`
	Plugins     Plugins         `yaml:"plugins"`
	Checkpoints Checkpoints     `yaml:"checkpoints"`
	Sessions    Sessions        `yaml:"sessions"`
	// Run holds what only flags and the environment set.
	Run Run `yaml:"run" file:"no"`

	// Home is the folder for stored things.
	Home string `yaml:"-"`
	// Files are the user's own config files that were loaded: the home folder's, and then each -c.
	Files   []string `yaml:"-"`
	Project Project  `yaml:"-" validate:"-"`

	sources  Sources
	shared   *shared
	audience Audience
	// startedAutonomous says that the user chose that mode before any editor could.
	startedAutonomous bool
	// fileModel and fileProvider are what the files name, whatever overrides them.
	fileModel, fileProvider string

	tree     mapping // the files, merged
	settings []Setting
	origins  map[string]string
	ranks    map[string]Rank
}

// Seconds is a length of time. 0 means no limit.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration {
	return time.Duration(min(float64(s), math.MaxInt32) * float64(time.Second))
}

// Run is the settings of one invocation.
type Run struct {
	Agent        string     `yaml:"agent"`
	Mode         guard.Mode `yaml:"mode" validate:"omitempty,oneof=confirm-all confirm-sensitive yolo autonomous"`
	DryRun       bool       `yaml:"dry_run"`
	KeepJobs     bool       `yaml:"keep_jobs"`
	MaxSteps     *int       `yaml:"max_steps" validate:"omitnil,min=0"`
	MaxTime      Seconds    `yaml:"max_time" validate:"min=0"`
	Quiet        bool       `yaml:"quiet"`
	MCPWrite     bool       `yaml:"mcp_write"`
	Beta         bool       `yaml:"beta"`
	ScheduleFile string     `yaml:"schedule_file" path:"yes"`
	KeysFile     string     `yaml:"keys_file" path:"yes"`

	// HostCommand is a shell line that leads to the workspace's host. HostBinary is as in package remote.
	HostCommand string `yaml:"host_command"`
	HostBinary  string `yaml:"host_binary" path:"yes"`
	// Container names an image. Each run is then an isolated one in a container of it.
	Container       string `yaml:"-"`
	ContainerEngine string `yaml:"container_engine" validate:"omitempty,oneof=docker podman"`

	// ReadOnly takes from any agent the tools that change things.
	ReadOnly bool `yaml:"-"`
	// Isolated, Rounds and Attempts are as in package flow. Their zero values are one run in the workspace.
	Isolated         bool `yaml:"-"`
	Rounds, Attempts int  `yaml:"-"`
	// Escalate lists what to go up to each time the checks fail: an effort, a model, or MODEL@EFFORT.
	Escalate []string `yaml:"-"`
}

// Workspace is the workspace section.
type Workspace struct {
	Root        string `yaml:"root" path:"yes" validate:"required"`
	AllowDelete bool   `yaml:"allow_delete"`
}

// Logging is the logging section.
type Logging struct {
	Level   string `yaml:"level" validate:"oneof=debug info human warn error"`
	Verbose int    `yaml:"verbose" validate:"min=0"`
	File    string `yaml:"file" path:"yes"`
}

// Checkpoints is the checkpoints section.
type Checkpoints struct {
	Enabled bool `yaml:"enabled"`
}

// Sessions is the sessions section.
type Sessions struct {
	Save bool   `yaml:"save"`
	Dir  string `yaml:"dir" path:"yes" validate:"required"`
}
