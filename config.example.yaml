# Every key of architect's config file. Values are the defaults; a commented key is unset by default.
# Save it as ~/.architect/config.yaml or a project's .architect/config.yaml, or load it with -c FILE.
# Times are seconds, and a limit of 0 is off.

llm:
  # model: claude-sonnet-5-5       # PROVIDER/NAME, a known name, auto or free; unset, the first provider with a key
  # provider: anthropic
  # api: chat                      # openai only: responses on OpenAI's own host, chat on any other
  # api_base: http://localhost:8080/v1
  # api_key_env: MY_API_KEY        # the variable's name, never the key
  # headers: {X-Team: "${TEAM}"}   # sent with every model call; ${NAME} is a variable
  # extra_body: {service_tier: flex}
  timeout: 300                     # for a reply, and for each silence in a stream
  # retries: 2                     # unset, 2, and an overload or a rate limit is waited out for a minute
  stream: true
  prompt_caching: true
  cache_lifetime: auto             # of the prompt cache: auto, 5m, 30m, 1h or 12h
  # temperature: 0.2
  # max_tokens: 4096
  # reasoning_effort: high
  # num_ctx: 32768                 # Ollama's window
  fallbacks: []                    # auto, or a list of {model, api, api_base, api_key_env, headers, extra_body}

workspace:
  root: .
  allow_delete: false              # leave this out to let the autonomous mode delete

logging:
  level: human                     # debug, info, human (progress), warn or error
  verbose: 0                       # as the number of -v
  # file: logs/run.jsonl

indexer:                           # the project tree in the system prompt
  enabled: true
  max_file_size: 1000000
  use_cache: true
  exclude_dirs: []
  exclude_patterns: []

context:
  max_tool_result_tokens: 8000
  # max_context_tokens: 80000      # unset, the model's window less room for a reply, at most 200,000
  summarize_after_steps: 0
  keep_recent_steps: 10
  compact_early: true              # leave out old results, and summarise, before the window fills if that pays
  auto_compact: true               # with false, only a provider's overflow error compacts
  parallel_tools: true

evaluation:
  mode: off                        # basic judges once; full sends the issues back
  max_retries: 2
  confidence_threshold: 0.8
  # model: gpt-6-luna              # another judge; it takes api, api_base and api_key_env too

agents: {}
  # build:                         # a built-in agent inherits what you leave out
  #   subagents: [auditor]
  # auditor:
  #   description: Looks for security defects.
  #   system_prompt: You audit code for injection and leaked secrets.
  #   allowed_tools: [read_file, grep, search_code]
  #   confirm_mode: confirm-sensitive
  #   max_steps: 25
  #   model: claude-haiku-5-5      # it takes api, api_base and api_key_env too

commands:
  enabled: false                   # leave this out to let the autonomous mode turn commands on
  default_timeout: 120
  max_output_lines: 0
  safe_commands: []                # more commands that only read, by their first words
  blocked_patterns: []             # regular expressions
  allowed_only: false              # refuse dangerous commands and do not ask
  allow_dangerous: false           # under yolo, run them unasked
  sandbox: auto                    # bubblewrap, landlock, sandbox-exec or off
  readable: []                     # more files and folders that commands may read
  writable: []
  network: false                   # true, or a list such as [registries, "*.example.com", "localhost:5432"]
  pass_env: []                     # variables that commands get although they are named like secrets
  # max_memory_mb: 8000            # for one command; by default three quarters of the machine's memory; 0 is no limit
  # max_processes: 2000            # for one command; 0 is no limit
  forward_ports: true              # show the ports of jobs on your 127.0.0.1

guardrails:
  enabled: true
  protected_files: []              # globs that may not be changed
  sensitive_files: []              # globs that may not be read either
  blocked_commands: []             # regular expressions
  max_files_modified: 0
  max_lines_changed: 0
  max_commands_executed: 0
  require_test_after_edit: false
  prove: false                     # the gates must fail without the fix
  test_files: []                   # globs for tests whose names a proof does not know
  code_rules: []                   # {pattern, message, severity: block or warn}
  quality_gates: []                # {name, command, required: true, timeout: 300, send_backs: 3}

# Events: session_start, pre_llm_call, post_llm_call, pre_tool_use, post_tool_use, post_edit, context_compress,
# budget_warning, agent_complete, on_error, session_end.
hooks: {}
  # post_edit:
  #   - name: format
  #     command: gofmt -w {file}
  #     matcher: "*"
  #     file_patterns: ["*.go"]
  #     timeout: 10
  #     async: false
  #     enabled: true
  #     sandbox: true              # by default, true for a project's hooks on tools and for post-hooks in the autonomous mode
  #     pass_env: []

costs:
  enabled: true                    # report costs; a budget holds either way
  show: false
  budget_usd: 0
  warn_at_usd: 0
  # prices_file: prices.json

llm_cache:                         # answers repeated model calls from disk
  enabled: false
  # dir: ~/.architect/cache
  ttl_hours: 24

skills:
  auto_discover: true
  inject_by_glob: true

memory:
  enabled: false
  auto_detect_corrections: true

mcp:
  enabled: true
  servers: []                      # {name, url, token_env, headers} or {name, command, args, env}; and read_only, timeout
                                   # for architect mcp login, if needed: oauth: {client_id, client_secret_env, callback_port}

web:
  enabled: false
  search_backend: duckduckgo       # or tavily, with TAVILY_API_KEY
  # search_url: https://search.example.com/html
  allow_hosts: []                  # private hosts that fetch_page may reach, as host or host:port

plugins:
  enabled: true
  paths: []                        # besides those in ~/.architect/plugins

checkpoints:
  enabled: true

sessions:
  save: true
  # dir: ~/.architect/sessions
