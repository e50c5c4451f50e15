description: Analyse, restructure and verify, with one implementer. For a refactoring too tangled to split.
stages:
  - id: analyse
    role: code-analyser

  - id: implement
    needs: [analyse]
    role: implementer
    prompt: |
      Take the analyser's steps in order, and run the tests after each. First pin with a test any behaviour
      that has none. Keep behaviour as it is: if you find a bug, leave it and put it in your notes.
    gates: [tests]
    back_to: analyse

  - id: verify
    needs: [analyse, implement]
    role: verifier
    back_to: implement

gates: [tests]
back_to: implement
