# specs/gates/unit.yaml
run: make test
known_failures: base
