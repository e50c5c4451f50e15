# specs/gates/unit.yaml
run: make test
junit: report.xml
known_failures: base
