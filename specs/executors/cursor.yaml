description: Cursor's agent over ACP, with your own login and settings.
kind: acp
command: [cursor-agent, "--model={model}", acp]
env:
  CURSOR_CONFIG_DIR: "{home}"
  CURSOR_DATA_DIR: "{home}"
keys: [CURSOR_API_KEY, CURSOR_AUTH_TOKEN]
settings:
  - ~/.cursor/cli-config.json
  - ~/.cursor/auth.json
  - $XDG_CONFIG_HOME/cursor/auth.json
hide: [.cursor]
