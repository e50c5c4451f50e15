"""C and C++. Their commands are found only as Make targets."""

from ..ecosystem import Cache, Ecosystem

ECOSYSTEM = Ecosystem(
    source_suffixes=(".c", ".cc", ".cpp"),
    # This cache starts empty. It is keyed by content, so jobs can share it safely.
    caches=(Cache(name="ccache", variables=("CCACHE_DIR",), parts=()),),
    library_variables=(
        *("CPATH", "?*_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
        *("PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
    ),
    install_markers=(".vcpkg-root", "emsdk.py"),
)
