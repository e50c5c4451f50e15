"""Ruby, with Bundler. Its commands are not found yet."""

from ..ecosystem import PATH_KEY, Ecosystem

ECOSYSTEM = Ecosystem(
    manifest="Gemfile",
    setup_files=("*.gemspec", ".ruby-version"),
    source_suffixes=(".rb",),
    installer_files=(".bundle",),
    redirected_variables=("RUBYLIB",),
    toolchains=("~/.rbenv", "~/.gem", "$XDG_DATA_HOME/gem"),
    settings_files=("~/.gemrc", "~/.bundle/config", "~/.ruby-version"),
    credentials=("~/.gem/credentials", "~/.local/share/gem/credentials"),
    library_variables=("GEM_PATH", "RUBYLIB"),
    script_suffixes=(".rb",),
    path_dependencies={"Gemfile": (PATH_KEY,)},
)
