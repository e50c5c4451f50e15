"""PHP, with Composer. Its commands are not found yet."""

from ..ecosystem import Cache, Ecosystem

ECOSYSTEM = Ecosystem(
    setup_files=("composer.json",),
    source_suffixes=(".php",),
    caches=(
        Cache(
            name="composer",
            variables=("COMPOSER_CACHE_DIR",),
            files=("composer.json",),
            linked=r"files/.*[^/]",
        ),
    ),
    credentials=("~/.composer/auth.json", "~/.config/composer/auth.json", "$COMPOSER_HOME/auth.json"),
    script_suffixes=(".phar",),
    path_dependencies={"composer.json": (r'"url"\s*:\s*"([./~][^"]+)"',)},
)
