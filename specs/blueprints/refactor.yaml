description: Change the structure of code and keep its behaviour, in steps that each pass the tests.
stages:
  - id: plan
    role: planner
    prompt: |
      This is a refactoring: behaviour stays as it is. Find every use of what moves or is renamed, in strings,
      configuration and docs too. Where no test covers the code, plan first a task that pins what it does today.

  - id: implement
    needs: [plan]
    for_each: plan.tasks
    role: implementer
    prompt: |
      Keep behaviour as it is, errors included. Tests may move, and may call the code by its new name, but each
      keeps its own name and what it asserts. If you find a bug, leave it and put it in your notes.
    gates: [tests]
    back_to: plan

  - id: review
    needs: [implement]
    role: reviewer
    prompt: |
      This is a refactoring. Any change in behaviour blocks, and so does a use of an old name or a dead copy
      left behind.
    back_to: plan

gates: [tests]
back_to: plan
