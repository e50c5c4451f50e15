description: goose over ACP, with your own provider and settings.
kind: acp
command: [goose, acp]
env:
  GOOSE_MODEL: "{model}"
keys: [GOOSE_*, ANTHROPIC_API_KEY, OPENAI_API_KEY, GOOGLE_API_KEY, OPENROUTER_API_KEY]
settings: [$XDG_CONFIG_HOME/goose]
writable: [$XDG_DATA_HOME/goose, $XDG_STATE_HOME/goose]
# It starts the MCP servers and hooks of the plugins in this folder.
hide: [.agents]
