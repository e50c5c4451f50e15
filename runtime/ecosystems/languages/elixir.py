"""Elixir, with Mix. Its commands are not found yet."""

from ..ecosystem import BUILD_FOLDER, Ecosystem, OutputVariable

ECOSYSTEM = Ecosystem(
    setup_files=("mix.exs",),
    source_suffixes=(".exs",),
    output_variables=(
        OutputVariable("MIX_BUILD_ROOT", f"{BUILD_FOLDER}/mix"),
        OutputVariable("MIX_BUILD_PATH", f"{BUILD_FOLDER}/mix"),
    ),
)
