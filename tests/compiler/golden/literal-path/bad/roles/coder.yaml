# specs/roles/coder.yaml
function: worker
owns: [src/, "!src/generated/"]
