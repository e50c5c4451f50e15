"""The files that `init`, `import` and the web page add to the user's repository."""
