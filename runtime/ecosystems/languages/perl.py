"""Perl. Its commands are not found yet."""

from ..ecosystem import Ecosystem

ECOSYSTEM = Ecosystem(
    source_suffixes=(".t",), redirected_variables=("PERL5LIB",), library_variables=("PERL5LIB",)
)
