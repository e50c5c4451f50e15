"""Which of the user's secret variables an agent CLI gets."""

from teamwright.compiler.plan import McpServer, Workspace
from teamwright.runtime.context.agent_call import AgentCall
from teamwright.runtime.executors.cli_secrets import cli_environment, variables_named_in, withheld_from_gates


def test_a_cli_gets_what_a_gate_gets_and_its_own_secrets(place):
    shared = {"EDITOR": "vi", "NPM_TOKEN": "passed", "STAGE_TOKEN": "from the spec"}
    own = {"MINE_API_KEY": "a", "DESK_TOKEN": "b", "HTTPS_PROXY": "http://me:word@127.0.0.1:1"}
    others = {"DEPLOY_TOKEN": "c", "DATABASE": "postgres://me:word@127.0.0.1/db", "DECLARED_BY_SPEC": "d"}
    env = shared | own | others
    place.setenv(**env)
    place.workspace = Workspace(pass_env=("NPM_*",), key_variables=("DECLARED_BY_SPEC",))
    call = AgentCall(
        job=place.agent_job({"kind": "codex"}, env={"STAGE_TOKEN": "from the spec"}),
        context=place.context,
        prompt="",
        env=env,
        timeout=1,
        conversation_folder=place.temp,
        servers={"desk": McpServer(url="http://127.0.0.1:1", token_env="DESK_TOKEN")},
    )
    given = cli_environment(call, ["MINE_*"])
    assert given == shared | own
    assert withheld_from_gates(call, given) == list(own)


def test_settings_name_variables_in_three_ways():
    settings = '{"a": "{env:FIRST_KEY}", "b": "Bearer ${SECOND:-none}", "c": "echo $THIRD", "d": "FOURTH"}'
    assert variables_named_in(settings) == ["FIRST_KEY", "SECOND", "THIRD"]
