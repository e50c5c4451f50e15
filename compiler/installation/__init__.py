"""Facts about this installation of Teamwright: which extras it has, and where it keeps its state."""
