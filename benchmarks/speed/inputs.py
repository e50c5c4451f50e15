"""Seeded inputs. No two stages, roles or files are alike, so nothing is quick by being repeated."""

from string import ascii_lowercase


def word(dice):
    return "".join(dice.choices(ascii_lowercase, k=dice.randint(3, 9)))


def prose(dice, words):
    return " ".join(word(dice) for _ in range(words)).capitalize() + "."


def names(dice, count):
    return [f"{word(dice)}_{number}" for number in range(count)]


def role(dice):
    tag = f'{{{{ task | replace("{word(dice)}", "{word(dice)}") }}}}' * dice.randint(0, 1)
    return {
        "description": prose(dice, 8),
        "function": "worker",
        "prompt": f"{prose(dice, 30)}\n{tag}\n{prose(dice, 20)}\n",
        "owns": [f"{word(dice)}/**" for _ in range(dice.randint(1, 3))],
        "max_iterations": dice.randint(5, 50),
        "timeout": f"{dice.randint(1, 30)}m",
    }


def mixed_stages(dice, count):
    """Writers, readers and commands in a random graph, with templates, conditions and gates."""
    ids, stages = names(dice, count), []
    for at, id in enumerate(ids):
        needs = dice.sample(ids[max(at - 20, 0) : at], min(at, dice.randint(1, 3)))
        source = f"{needs[0]}.summary" if needs else "task"
        prompt = f"{prose(dice, 12)} {{{{ {source} }}}}"
        gates = [{"run": f"make {id}"}, {"require": f"diff.added < {dice.randint(100, 900)}"}]
        writer = {"role": "implementer", "owns": [f"src/{id}/**"], "prompt": prompt, "gates": gates}
        reader = {"role": "reviewer", "prompt": prompt}
        command = {"run": ["make", id], "timeout": f"{dice.randint(1, 9)}m"}
        stages.append({"id": id, "needs": needs, **dice.choice((writer, reader, command))})
    return stages


def chain(dice, commands, **keys):
    ids = names(dice, len(commands))
    return [
        {"id": id, "needs": ids[at - 1 : at], "run": command, **keys}
        for at, (id, command) in enumerate(zip(ids, commands, strict=True))
    ]


def fan(dice, count, **keys):
    return [{"id": "work", "for_each": names(dice, count), "run": ["true"], **keys}]


def writers(dice, count, **keys):
    owns = ["out/{{ item }}.txt"]
    return [{"id": "work", "for_each": names(dice, count), "role": "implementer", "owns": owns, **keys}]


def source_files(project, count):
    dice = project.dice
    folders = [f"src/{word(dice)}/{word(dice)}" for _ in range(count // 20)]
    for name in names(dice, count):
        project.write(f"{dice.choice(folders)}/{name}.c", f"/* {prose(dice, 6)} */\n" * dice.randint(1, 40))


def history(project, commits):
    """Each commit rewrites one of 200 files."""
    dice = project.dice
    files = [f"src/{word(dice)[0]}/{name}.c" for name in names(dice, 200)]
    stream = "".join(
        f"commit refs/heads/main\ncommitter Bench <bench@example.com> {10**9 + number} +0000\n"
        f"data <<END\n{prose(dice, 4)}\nEND\nM 100644 inline {dice.choice(files)}\n"
        f"data <<END\n{prose(dice, 10)}\nEND\n"
        for number in range(commits)
    )
    project.git("fast-import", "--quiet", stdin=stream)
    project.git("reset", "--hard")
