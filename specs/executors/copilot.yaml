description: GitHub Copilot CLI over ACP, with your own login and settings.
kind: acp
command:
  - copilot
  - --acp
  - --stdio
  - --no-auto-update
  - --no-ask-user
  - --disable-builtin-mcps
  # The sandbox decides which paths it can reach.
  - --allow-all-paths
  # It ignores the stdio servers that come over the protocol.
  - --additional-mcp-config=@{mcp_config}
  - --secret-env-vars=COPILOT_GITHUB_TOKEN,COPILOT_PROVIDER_API_KEY,COPILOT_PROVIDER_BEARER_TOKEN
  - --model={model}
env:
  COPILOT_HOME: "{home}"
keys: [COPILOT_*]
settings:
  - ~/.copilot/config.json
  - ~/.copilot/settings.json
  - $COPILOT_HOME/config.json
  - $COPILOT_HOME/settings.json
# It runs the hooks in these folders.
hide: [.github, .claude, .mcp.json]
