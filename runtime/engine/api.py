"""The engine's public module, and its theory of operation.

The engine decides what a run does next, and does none of it. `control/loop.py` tells it what has
happened (`Engine.notice`), asks what follows (`Engine.decide`), writes the resulting events to the
journal, and only then starts the resulting jobs. A job is any work with I/O: an agent, a command, a
check, a merge, a write to the branch or a timer. Its outcome comes back as a `JobFinished` event.

Restartable rules over remembered outcomes
------------------------------------------

A rule is an object whose `advance()` is straight-line code. It reads the `Run` and asks for what it
needs as if the answer were at hand:

    merged = context.outcome(Merged, key, make_job)

The key names the question, such as "this check on this tree" (`keys.py`). If the run holds an outcome
for the key, the call returns it. Otherwise the call starts the job, unless it is running already, and
raises `Wait`. When the job ends, `advance()` runs again **from its first line**, and this time the call
returns. So equal questions share one job, and nothing that has finished is done twice.

Because every line may run many times, a rule must:

- change the run only through `context.record(event)`, which also applies the event at once;
- guard each `record` by the state that it changes, so that the next pass skips it;
- build a key only from values that are the same on every pass and after a resume;
- call `context.drop(key)` when a question has to be asked afresh.

The rules are `Baseline` (runs the test suites on the base), a `StageRule` for each stage, a `TaskRule`
for each task, the `LandingQueue`, the `Publisher` (moves the user's branch) and the `EndingRule`.

One attempt, from start to landing
----------------------------------

1. `StageRule` waits for the stages that it needs, records `TasksAdded`, and wakes a `TaskRule` for each.
2. `TaskRule` waits for the tasks that it needs, for a worker (`Scheduler.claim`) and for its paths
   (`Scheduler.reserve`). It records `AttemptStarted`.
3. `calls.work` starts the agent, under the key `work/SERIAL/ATTEMPT`, and waits. On the pass after the
   agent ends, the rule skips step 2, gets the outcome and records `HandedIn`.
4. `audit.audit` compares the handoff with the measured change.
5. `gates.pass_gates` judges the stage's gates. If a critic or a person must see the change, it is first
   merged on trial and checked. The rule records `Cleared`, which puts the task in the landing queue.
6. `LandingQueue` merges all queued changes onto the tip, runs their `run` gates on the result and
   records `Landed`. The task is now done, and the `Publisher` adds its commit to the branch.

A task with no change is done at `Cleared`, and skips step 6. `plan_first` adds a proposal and its critic
before step 3, and a plan under `approve` waits for a person in step 5. A critic stage's key in step 3 names
the tree that it judges and not the attempt, so the same question gets the same verdict.

Steps 3 to 6 refuse work by raising `AttemptError`. `failures.fail_attempt` records that as
`AttemptFailed`, and the `TaskRule` starts again at step 2 unless the task is stuck.

The engine keeps no agent's conversation. An agent job carries both its full brief and, in `follows`, the
news since the job before it (`calls.py`). The runner sends the news if it can still continue that job's
conversation, and otherwise the brief (`runner/conversations.py`).

Which calls can raise `Wait`
----------------------------

A rule waits in one way: `RuleContext.wait_for(topic)` (see `topics.py`). `outcome`, `wait_for_user`,
`Scheduler.claim` and `Scheduler.reserve` call it. So assume that **a function which takes a
`RuleContext` or a `Scheduler` can raise `Wait`, and know that one which takes only a `Run` cannot.**
`ask_all` holds a `Wait` back until every item has been asked for, so that their jobs run side by side.

The `EndingRule` needs no topic to be run again: the engine runs it whenever no other rule can move.

State that is in no journal
---------------------------

The following is lost when the process ends. Losing it costs time or changes an order, never a result.

- Which rule waits for what. A new `Engine` runs every rule once, and each finds its place again.
- The scheduler's waiting line, the rules that it holds back, and its index of owned paths.
- How far the `LandingQueue` has halved a failing batch. It starts again from the whole queue.
- `RuleContext.obstacle`, what the user was asked to fix. The check that found it runs again.

What a resume does of its own
-----------------------------

The rules find their place again by themselves, but `recovery.py` runs once before them. It drops the jobs
that died with the old process, fails a `once` task whose job may have acted, forgets the failures that the
user may have fixed meanwhile, and revives stuck tasks under `--retry-blocked`.

Who changes a `Run`
-------------------

The engine changes a run only through events and `model/fold.py`. Code outside the engine also sets a few
fields that no event can know, such as the status `interrupted`. `model/state.py` lists them.
"""

from .assignments import expand_stage
from .briefs import closing as brief_closing
from .briefs import for_review as review_brief
from .briefs import for_work as work_brief
from .briefs.limits import for_agent as brief_limits
from .calls import acts_once
from .checks import final_outcome
from .gates import objection
from .machine import Engine, EngineStep
from .scope import RunScope

__all__ = [
    "Engine",
    "EngineStep",
    "RunScope",
    "acts_once",
    "brief_closing",
    "brief_limits",
    "expand_stage",
    "final_outcome",
    "objection",
    "review_brief",
    "work_brief",
]
