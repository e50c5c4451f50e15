description: Research a question, write the answer down, and check it against its sources.
inputs:
  output:
    description: The file to write, a Word document (.docx) or Markdown.
    type: string
    default: research.docx
stages:
  - id: research
    role: researcher

  - id: write
    needs: [research]
    role: report-writer
    prompt: Write the answer to {{ inputs.output }}, in the format that its name calls for.
    owns: ["{{ inputs.output }}"]
    gates:
      - name: written
        run: [test, -s, "{{ inputs.output }}"]
      # A Word document is a zip archive with this member. Text under that name is not one.
      - name: word-document
        run: [grep, -qa, word/document.xml, "{{ inputs.output }}"]
        when: matches(inputs.output, "(?i)[.]docx$")
    back_to: research

  - id: edit
    needs: [research, write]
    role: editor
    prompt: The document is {{ inputs.output }}.
    back_to: research
