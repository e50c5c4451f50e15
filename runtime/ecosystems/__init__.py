"""What Teamwright knows about each language: commands, installers, test reports and packages."""
