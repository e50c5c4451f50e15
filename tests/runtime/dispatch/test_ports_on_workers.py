import socket

from scenes import stage, writes


def test_two_workers_on_one_machine_pass_gates_that_listen_on_one_port(project, farm):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    project.write("e2e.py", f"import socket, time\ns = socket.create_server(('', {port}))\ntime.sleep(1)\n")
    project.blueprint(stage("a"), gates=[{"name": name, "run": f"python3 e2e.py {name}"} for name in "xyz"])
    project.script({"a": writes("a")})
    farm.hire("ada", "bo", options=("--slots", "2"))
    assert farm.live().passed().json["verified"]
