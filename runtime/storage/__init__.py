"""Where runs are kept: their folders and their journals."""
