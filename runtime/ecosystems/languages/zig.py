"""Zig. Its commands are not found yet."""

from ..ecosystem import BUILD_FOLDER, Cache, Ecosystem, OutputVariable

ECOSYSTEM = Ecosystem(
    output_variables=(OutputVariable("ZIG_LOCAL_CACHE_DIR", f"{BUILD_FOLDER}/zig"),),
    # This cache starts empty. It is keyed by content, so jobs can share it safely.
    caches=(Cache(name="zig", variables=("ZIG_GLOBAL_CACHE_DIR",), parts=()),),
)
