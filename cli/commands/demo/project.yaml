# The demo's project: the text of each file, by its path.
README.md: |
  # timesheet

  Reads a timesheet: one entry to a line, the time spent and then what on.

      1h30m  Review the parser

  Run the tests with `python3 -m unittest`.

timesheet/__init__.py: ""

timesheet/entries.py: |
  def entries(sheet):
      """Each line that is not blank, as (time, activity)."""
      return [tuple(line.split(maxsplit=1)) for line in sheet.splitlines() if line.strip()]

tests/__init__.py: ""

tests/test_entries.py: |
  from unittest import TestCase

  from timesheet.entries import entries


  class Entries(TestCase):
      def test_a_line_is_a_time_and_an_activity(self):
          self.assertEqual(entries("45m  Write docs"), [("45m", "Write docs")])

      def test_blank_lines_are_skipped(self):
          self.assertEqual(entries("\n  \n"), [])

specs/teams/default.yaml: |
  description: Scripted agents, which need no key and no network.
  goal: Add up the time on a timesheet, and show it as in 2h05m.
  blueprint: feature
  executor: scripted
  autonomy: autonomous
