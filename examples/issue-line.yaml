# A subflow of issue-digest.yaml.
id: issue-line
name: One line of the digest
description: Labels a GitHub issue with a model, and writes it as a line for Slack.

nodes:
  - id: issue
    type: input

  - id: classify
    type: ai.classify
    params:
      labels: [bug, feature, question]
      input: "{{in.title}}\n\n{{in.body}}"
      maxPromptBytes: 4000
      truncate: true

  # An issue that the model fails on is still listed. To Slack, `<` would open a link or a mention.
  - id: line
    type: transform
    params:
      expression: |
        "*" + default(in.label, "unsorted") + "* <" + trigger.html_url + "|#" + string(trigger.number) + "> "
          + replace(replace(trigger.title, "&", "&amp;"), "<", "&lt;")

  - id: reply
    type: output

edges:
  - { source: issue, target: classify }
  - { source: classify, target: line }
  - { source: classify, sourceHandle: error, target: line }
  - { source: line, target: reply }
