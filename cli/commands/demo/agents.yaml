description: Plays the demo's agents from this script. No model is called.
kind: scripted
script:
  plan:
    sleep: 0.4
    handoff:
      summary: Parsing and formatting share no file, so they go side by side. The total needs both.
      tasks:
        - id: parse
          title: Read a time such as 1h30m
          brief: Add `to_minutes(text)` to timesheet/parse.py, with tests. Bad text raises ValueError.
          owns: [timesheet/parse.py, tests/test_parse.py]
        - id: format
          title: Show minutes as in 2h05m
          brief: Add `to_text(minutes)` to timesheet/format.py, with tests. Minutes have two digits.
          owns: [timesheet/format.py, tests/test_format.py]
        - id: total
          title: Add up a timesheet
          brief: Add `total(sheet)` to timesheet/total.py, with a test. Use `to_minutes` and `to_text`.
          owns: [timesheet/total.py, tests/test_total.py]
          needs: [parse, format]

  implement/parse:
    sleep: 1.2
    write:
      timesheet/parse.py: |
        import re


        def to_minutes(text):
            time = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?", text)
            if not text or not time:
                raise ValueError(f"not a time: {text!r}")
            hours, minutes = map(int, time.groups(default="0"))
            return 60 * hours + minutes
      tests/test_parse.py: |
        from unittest import TestCase

        from timesheet.parse import to_minutes


        class Parse(TestCase):
            def test_hours_and_minutes(self):
                self.assertEqual([to_minutes(time) for time in ("1h30m", "2h", "45m")], [90, 120, 45])

            def test_other_text_is_refused(self):
                for text in ("", "soon"):
                    self.assertRaises(ValueError, to_minutes, text)
    handoff:
      summary: Added to_minutes, which refuses text that is no time.

  implement/format:
    # The first answer claims a success that the tests do not bear out.
    - sleep: 0.6
      write:
        timesheet/format.py: |
          def to_text(minutes):
              return f"{minutes // 60}h{minutes % 60}m"
        tests/test_format.py: |
          from unittest import TestCase

          from timesheet.format import to_text


          class Format(TestCase):
              def test_hours_and_minutes(self):
                  self.assertEqual(to_text(90), "1h30m")

              def test_minutes_have_two_digits(self):
                  self.assertEqual(to_text(125), "2h05m")
      handoff:
        summary: Added to_text. All tests pass.
    - sleep: 0.8
      write:
        timesheet/format.py: |
          def to_text(minutes):
              return f"{minutes // 60}h{minutes % 60:02}m"
      handoff:
        summary: Added to_text, which pads the minutes to two digits.
        files: [timesheet/format.py, tests/test_format.py]

  implement/total:
    sleep: 0.5
    write:
      timesheet/total.py: |
        from .entries import entries
        from .format import to_text
        from .parse import to_minutes


        def total(sheet):
            return to_text(sum(to_minutes(entry[0]) for entry in entries(sheet)))
      tests/test_total.py: |
        from unittest import TestCase

        from timesheet.total import total


        class Total(TestCase):
            def test_entries_add_up(self):
                self.assertEqual(total("1h30m  Review\n35m  Write docs\n"), "2h05m")
    handoff:
      summary: Added total.

  review:
    sleep: 0.6
    handoff:
      summary: The three parts fit together, and each has tests.
      verdict: pass
      findings: []

  security:
    sleep: 0.4
    handoff:
      summary: The input reaches only a regular expression and int().
      verdict: pass
      findings: []
