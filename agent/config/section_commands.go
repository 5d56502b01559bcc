package config

// Commands is the commands section.
type Commands struct {
	Enabled         bool     `yaml:"enabled"`
	DefaultTimeout  Seconds  `yaml:"default_timeout" validate:"min=0"`
	MaxOutputLines  int      `yaml:"max_output_lines" validate:"min=0"`
	SafeCommands    []string `yaml:"safe_commands" validate:"dive,required"`
	BlockedPatterns []string `yaml:"blocked_patterns" validate:"dive,regexp"`
	AllowedOnly     bool     `yaml:"allowed_only"`
	AllowDangerous  bool     `yaml:"allow_dangerous"`
	Sandbox         string   `yaml:"sandbox" validate:"oneof=auto bubblewrap landlock sandbox-exec off"`
	Writable        []string `yaml:"writable" path:"yes" validate:"dive,required"`
	Readable        []string `yaml:"readable" path:"yes" validate:"dive,required"`
	Network         Network  `yaml:"network"`
	PassEnv         []string `yaml:"pass_env" validate:"dive,variable"`
	// MaxMemoryMB and MaxProcesses are the sandbox's own defaults if nil, and no limit if 0.
	MaxMemoryMB  *int `yaml:"max_memory_mb" validate:"omitnil,min=0,max=1000000000"`
	MaxProcesses *int `yaml:"max_processes" validate:"omitnil,min=0,max=100000000"`
	// ForwardPorts matters only for a front end that sets [FrontEnd.ShowPort].
	ForwardPorts bool `yaml:"forward_ports"`
}

// Network is true, false or a list of hosts.
type Network struct {
	All   bool     `yaml:"-"`
	Hosts []string `yaml:",inline" validate:"dive,host"`
}
