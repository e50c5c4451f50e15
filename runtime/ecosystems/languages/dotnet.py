""".NET. Its commands are not found yet."""

from ..ecosystem import Ecosystem

ECOSYSTEM = Ecosystem(setup_files=("*.csproj",), source_suffixes=(".cs",), toolchains=("~/.nuget/packages",))
