"""An agent that speaks the Agent Client Protocol and plays a script, for endings that are hard to provoke.

Its first argument is the script as JSON: `steps` for a new session, `continued` for a loaded one, and
optionally `hello` and `session`, which are laid over its answers to `initialize` and `session/new`.
It prints each message that it receives to stderr, which ends up in the job's log.
"""

import json
import subprocess
import sys

SCRIPT = json.loads(sys.argv[1])
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline()
    if not line:
        sys.exit(0)
    print(f"received {line.strip()}", file=sys.stderr, flush=True)
    return json.loads(line)


def update(name, **fields):
    send(method="session/update", params={"sessionId": "s1", "update": {"sessionUpdate": name, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def use_tool(number, step):
    tool_call = {"toolCallId": str(number), "title": step.get("title", "a tool"), "kind": step["tool"]}
    update("tool_call", **tool_call)
    if step.get("asks", True):
        # As the protocol allows, the request repeats nothing that the client already knows.
        request = {"sessionId": "s1", "toolCall": {"toolCallId": str(number)}, "options": OPTIONS}
        send(id=number, method="session/request_permission", params=request)
        while "result" not in (answer := receive()):
            pass
        if answer["result"]["outcome"].get("optionId") != "allow_once":
            return
    done = subprocess.run(step.get("run", ":"), shell=True, capture_output=True, text=True)
    output = {"type": "content", "content": {"type": "text", "text": done.stdout + done.stderr}}
    update("tool_call_update", toolCallId=str(number), status="completed", content=[output])


def play(steps):
    send(method="vendor/news", params={})  # Real agents send notifications that the protocol does not define.
    for number, step in enumerate(steps):
        match step:
            case {"say": chunks}:
                for chunk in chunks:
                    say(chunk)
            case {"tool": _}:
                use_tool(number, step)
            case {"usage": usage}:
                update("usage_update", **usage)
            case {"await_cancel": True}:
                while receive().get("method") != "session/cancel":
                    pass
                return {"result": {"stopReason": "cancelled"}}
            case {"stop": reason}:
                return {"result": {"stopReason": reason}}
            case {"error": error}:
                return {"error": error}
            case {"exit": message}:
                sys.exit(message)
    return {"result": {"stopReason": "end_turn"}}


def main():
    steps = SCRIPT["steps"]
    while True:
        request = receive()
        answer = {"result": {}}
        match request.get("method"):
            case "initialize":
                hello = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
                answer = {"result": hello | SCRIPT.get("hello", {})}
            case "session/new":
                answer = {"result": {"sessionId": "s1"} | SCRIPT.get("session", {})}
            case "session/load" if "continued" not in SCRIPT:
                answer = {"error": {"code": -32002, "message": "No session 503"}}
            case "session/load":
                say("replayed text")
                steps = SCRIPT["continued"]
            case "session/set_config_option":
                answer = {"result": {"configOptions": []}}
            case "session/prompt":
                answer = play(steps)
        if "id" in request and "method" in request:
            send(id=request["id"], **answer)


if __name__ == "__main__":
    main()
