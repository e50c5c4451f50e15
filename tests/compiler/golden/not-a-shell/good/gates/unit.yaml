# specs/gates/unit.yaml
run: npm ci && npm test
