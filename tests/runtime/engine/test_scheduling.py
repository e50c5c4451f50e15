from world import PLAN_AND_BUILD, World, item, plan_of, plans, says, stage, writes


def own(id, **keys):
    return stage(id, owns=[f"{id}.txt"], **keys)


def own_file(job):
    return writes({f"{job.caller.task.rpartition('/')[2]}.txt": "x"})


def test_a_diamond_runs_its_middle_side_by_side():
    plan = plan_of(own("a"), own("b", needs=["a"]), own("c", needs=["a"]), own("d", needs=["b", "c"]))
    world = World(plan, {"*": own_file}).go(holding=["b", "c"])
    assert world.at_work() == ["b", "c"] and world.task("d").state == "pending"
    assert world.go().status == "passed" and len(world.files) == 4


def test_a_fast_chain_does_not_wait_for_a_slow_neighbour():
    world = World(plan_of(own("slow"), own("one"), own("two", needs=["one"])), {"*": own_file})
    assert world.go(holding=["slow"]).task("two").state == "done"


def test_the_longest_chain_starts_first_and_ties_go_in_listed_order():
    plan = plan_of(own("y"), own("x"), own("a"), own("b", needs=["a"]))
    world = World(plan, {"*": own_file}, workers=1)
    assert world.at_work() == ["a"]
    assert [call.caller.task for call in world.go().calls()][:2] == ["a", "y"]


def test_an_items_chain_counts_too():
    tasks = plans(
        item("lone", "lone.txt"), item("last", "last.txt", needs=["first"]), item("first", "first.txt")
    )
    world = World(plan_of(*PLAN_AND_BUILD), {"plan": tasks, "*": own_file}, workers=1).go()
    assert world.calls(role="coder")[0].caller.task == "build/first"


def test_tasks_that_share_a_path_take_turns_and_others_overtake():
    tasks = plans(item("a", "*.txt"), item("b", "b.txt"), item("c", "docs/"))
    script = {"plan": tasks, "build/c": writes({"docs/c": "x"}), "*": own_file}
    world = World(plan_of(*PLAN_AND_BUILD), script).go(holding=["build/a"])
    assert [world.task(f"build/{id}").state for id in "abc"] == ["in_progress", "pending", "done"]
    assert world.go().status == "passed"


def test_auto_sizes_the_team_by_the_planned_files():
    def at_once(names, ending=".txt"):
        tasks = plans(*(item(name, f"{name}{ending}") for name in names))
        world = World(plan_of(*PLAN_AND_BUILD), {"plan": tasks, "*": own_file}, workers="auto")
        return len(world.go(holding=[f"build/{name}" for name in names]).at_work())

    assert [at_once(names) for names in ("abc", "abcd", "abcdefghijk")] == [2, 3, 3]
    assert [at_once("abc", ending) for ending in ("", "/", "*.py")] == [2, 3, 3]


def test_a_skipped_stage_hands_on_null_and_what_needs_it_goes_on():
    plan = plan_of(
        stage("look", "scout"),
        stage("audit", "judge", needs=["look"], when='look.summary == "risky"'),
        own("fix", needs=["audit"], prompt="Audit: {{ audit }}"),
    )
    world = World(plan, {"look": says(summary="calm"), "fix": own_file}).go()
    assert world.status == "passed" and world.task("audit").state == "skipped"
    assert "Audit: null" in world.calls("fix")[0].brief and "calm" in world.calls("fix")[0].brief


def test_a_list_that_leads_outside_the_repository_fails_its_stage():
    world = World(plan_of(stage("each", for_each=["../x"], owns=["{{ item }}"]))).go()
    assert world.status == "failed" and "outside the repository" in world.task("each").failures[0].detail


def test_a_thousand_tasks_that_own_the_same_paths_each_get_one_turn():
    world = World(plan_of(stage("each", for_each=list(range(1000)))), {"*": says(status="unchanged")}).go()
    assert world.status == "passed" and len(world.calls()) == 1000


def test_a_prompt_may_ask_whether_there_is_an_item():
    plan = plan_of(own("a", prompt="Always{% if item is defined %} {{ item }}{% endif %}."))
    assert "Always." in World(plan, {"*": own_file}).calls()[0].brief
