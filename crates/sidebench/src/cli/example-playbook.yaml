description: What it is for
args:
  task: { type: string, help: What to do }
steps:
  - agent: claude
    prompt: "{task}"
  - run: [make, test]
    on_failure:
      prompt: Fix what fails.
      retries: 2
