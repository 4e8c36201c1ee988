description: Reviews your uncommitted changes, and changes nothing
args:
  agent: { default: claude, help: The agent that reviews }
  base: { default: HEAD, help: "The commit or branch to compare with, such as main" }
agent: "{agent}"
prompt: |
  Review what has changed in this folder since {base}, untracked files included. Change no file.

  Read each changed file far enough to understand the change, and check its callers and tests. Look for,
  in this order: wrong behaviour, lost data or a security hole, a missing test, and code that is harder to
  read than it has to be. Leave out what a formatter or a linter would catch.

  Give each finding as `path:line`, what goes wrong and for which input, and the smallest fix. Put the worst
  first, and say which you have not confirmed. If you find nothing, say so and name what you checked.
