description: Qwen Code over ACP, with your own login and settings.
kind: acp
command:
  - qwen
  - --acp
  - --approval-mode=default
  - --exclude-tools=ask_user_question,enter_plan_mode,exit_plan_mode
  - --model={model}
env:
  QWEN_HOME: "{home}"
keys: [OPENAI_API_KEY, DASHSCOPE_API_KEY, BAILIAN_*, QWENCLOUD_*]
settings:
  - ~/.qwen/settings.json
  - ~/.qwen/.env
  - ~/.qwen/QWEN.md
  - $QWEN_HOME/settings.json
  - $QWEN_HOME/.env
  - $QWEN_HOME/QWEN.md
hide: [.qwen, .env, .mcp.json]
