"""From spec files to one flow of stages: the catalogue, inheritance, inlining and the stage graph."""
