description: Works out what you were in the middle of, and finishes it
args:
  agent: { default: claude, help: The agent that goes on }
agent: "{agent}"
prompt: |
  I was in the middle of something in this folder. Finish it.

  To find out what, use Sidebench's tools: episodes_continue says where I was and how my last test went,
  journal_log lists my latest edits with their patches, editor_workspace_get the files that I have open, and
  editor_git_status and editor_git_hunks what is not committed. My newest edits count most, and so does a
  TODO, a stub or a failing test among them.

  Say in a sentence or two what you take the task to be. If it could be several things, ask and stop. Otherwise
  finish it in the way that I began, keep the lines that I wrote, and run the tests that cover it. Do not commit.
