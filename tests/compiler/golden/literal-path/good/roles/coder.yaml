# specs/roles/coder.yaml
function: worker
owns: [src/app/, src/lib/]
