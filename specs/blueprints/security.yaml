description: Assess the code for weaknesses, plan and make the fixes, then check that they hold.
stages:
  - id: assess
    role: security-analyst

  - id: plan
    needs: [assess]
    role: planner
    prompt: |
      Check each finding of the assessment against the code, and plan fixes for the real ones, worst first.
      Put the input that shows the weakness in the brief.
    back_to: assess

  - id: implement
    needs: [plan]
    for_each: plan.tasks
    role: implementer
    prompt: |
      Close the whole class of weakness, not one example of it, with the platform's own defence where there
      is one. Test that hostile input is refused and that honest input still works.
    gates: [tests]
    back_to: plan

  - id: review
    needs: [assess, implement]
    role: security-reviewer
    prompt: |
      Go through the assessment's findings, and try to get around each fix. A real one that is still open blocks.
    back_to: plan

gates: [tests]
back_to: plan
