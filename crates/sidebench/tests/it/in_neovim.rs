//! A real Neovim, with the settings that `sidebench connect nvim` prints.

use std::fs;

use sidebench_testkit::{Calls, Scratch, until};

use crate::bench::{BINARY, Bench};

const SCRIPT: &str = r#"
local function await(what, check) assert(vim.wait(30000, check, 10), what) end
local function on_disk() return table.concat(vim.fn.readfile("f"), " ") end
local function in_buffer() return table.concat(vim.fn.getline(1, "$"), " ") end
local function robot(edit) vim.fn.system({ vim.env.BINARY, "exec", "--name", "robot", "sed", "-i", edit, "f" }) end
local function ask(method, params) return vim.lsp.get_clients()[1]:request_sync(method, params, 30000, 0).result end

vim.cmd.edit("f")
await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.cmd("normal! GAé😀")
vim.cmd("normal! A!")
vim.cmd.write()

vim.fn.setline(3, "mine")
robot("s/one/ONE/; s/three/theirs/; s/five/FIVE/")
vim.cmd.write({ bang = true })
await("the merge and the reload", function() return in_buffer() == "ONE two mine four FIVE six sevené😀!" end)
await("the conflict", function() return #vim.diagnostic.get(0, { lnum = 2 }) == 1 end)
await("the lenses", function() return #vim.lsp.codelens.get({ bufnr = 0 }) == 2 end)

vim.fn.cursor(1, 1)
assert(ask("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-8")).contents.value:find("Written by robot"))
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find("^Undo this hunk") end })
await("the undo and the reload", function() return in_buffer():find("^one") and on_disk() == in_buffer() end)

vim.fn.setline(1, "last")
robot("s/six/SIX/")
vim.cmd("wq!")
"#;

#[test]
fn saves_are_the_persons_and_lose_no_line_and_hover_and_undo_work() {
    let bench = Bench::repository(r"printf '%s\n' one two three four five six seven > f");
    let settings = "../home/.config/nvim/plugin";
    bench.sh(&format!("mkdir -p {settings}; {BINARY} connect nvim > {settings}/sidebench.lua"));
    fs::write(bench.scratch.join("script.lua"), SCRIPT).unwrap();
    let nvim = std::env::var("SIDEBENCH_NVIM").unwrap_or("nvim".into());
    bench.sh(&format!("BINARY={BINARY} LANG=C.UTF-8 {nvim} --headless -c 'luafile ../script.lua' -c cquit"));
    let expected = "last\ntwo\nmine\nfour\nFIVE\nSIX\nsevené😀!\n";
    until("the last merge", || (bench.text("f") == expected).then_some(()));
    assert_eq!(bench.blame("f"), "owner . owner . robot robot owner");
}
