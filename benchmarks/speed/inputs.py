"""Seeded inputs. No two stages, roles or files are alike, so nothing is quick by being repeated."""

from string import ascii_lowercase


def word(rng):
    return "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 9)))


def prose(rng, words):
    return " ".join(word(rng) for _ in range(words)).capitalize() + "."


def names(rng, count):
    return [f"{word(rng)}_{number}" for number in range(count)]


def role(rng):
    tag = f'{{{{ task | replace("{word(rng)}", "{word(rng)}") }}}}' * rng.randint(0, 1)
    return {
        "description": prose(rng, 8),
        "function": "worker",
        "prompt": f"{prose(rng, 30)}\n{tag}\n{prose(rng, 20)}\n",
        "owns": [f"{word(rng)}/**" for _ in range(rng.randint(1, 3))],
        "max_iterations": rng.randint(5, 50),
        "timeout": f"{rng.randint(1, 30)}m",
    }


def mixed_stages(rng, count):
    """Writers, readers and commands in a random graph, with templates, conditions and gates."""
    ids, stages = names(rng, count), []
    for index, id in enumerate(ids):
        needs = rng.sample(ids[max(index - 20, 0) : index], min(index, rng.randint(1, 3)))
        source = f"{needs[0]}.summary" if needs else "task"
        prompt = f"{prose(rng, 12)} {{{{ {source} }}}}"
        gates = [{"run": f"make {id}"}, {"require": f"diff.added < {rng.randint(100, 900)}"}]
        writer = {"role": "implementer", "owns": [f"src/{id}/**"], "prompt": prompt, "gates": gates}
        reader = {"role": "reviewer", "prompt": prompt}
        command = {"run": ["make", id], "timeout": f"{rng.randint(1, 9)}m"}
        stages.append({"id": id, "needs": needs, **rng.choice((writer, reader, command))})
    return stages


def chain(rng, commands, **keys):
    ids = names(rng, len(commands))
    return [
        {"id": id, "needs": ids[index - 1 : index], "run": command, **keys}
        for index, (id, command) in enumerate(zip(ids, commands, strict=True))
    ]


def fan(rng, count, **keys):
    return [{"id": "work", "for_each": names(rng, count), "run": ["true"], **keys}]


def writers(rng, count, **keys):
    owns = ["out/{{ item }}.txt"]
    return [{"id": "work", "for_each": names(rng, count), "role": "implementer", "owns": owns, **keys}]


def source_files(project, count):
    rng = project.rng
    folders = [f"src/{word(rng)}/{word(rng)}" for _ in range(count // 20)]
    for name in names(rng, count):
        project.write(f"{rng.choice(folders)}/{name}.c", f"/* {prose(rng, 6)} */\n" * rng.randint(1, 40))


def history(project, commits):
    """Each commit rewrites one of 200 files."""
    rng = project.rng
    files = [f"src/{word(rng)[0]}/{name}.c" for name in names(rng, 200)]
    stream = "".join(
        f"commit refs/heads/main\ncommitter Bench <bench@example.com> {10**9 + number} +0000\n"
        f"data <<END\n{prose(rng, 4)}\nEND\nM 100644 inline {rng.choice(files)}\n"
        f"data <<END\n{prose(rng, 10)}\nEND\n"
        for number in range(commits)
    )
    project.git("fast-import", "--quiet", stdin=stream)
    project.git("reset", "--hard")
