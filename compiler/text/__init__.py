"""Prepares text for people to read: phrases for messages, suggestions for unknown names, masked secrets."""
