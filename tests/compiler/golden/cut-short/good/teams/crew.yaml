# specs/teams/crew.yaml
goal: "Fix issue #12 in the parser"
