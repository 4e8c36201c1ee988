//! The settings with which editors start `sidebench lsp`. They are only printed, since such settings are programs, or
//! have to be joined with the user's own.

use clap::ValueEnum;

use super::Installation;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum LspEditor {
    #[value(alias = "neovim")]
    Nvim,
    #[value(alias = "hx")]
    Helix,
    Emacs,
}

impl LspEditor {
    pub(crate) fn settings(self, sidebench: &Installation) -> String {
        let mut words = Vec::new();
        if let Some(home) = &sidebench.home {
            words.extend(["env".into(), format!("SIDEBENCH_HOME={home}")]);
        }
        words.push(sidebench.program.clone());
        // All three languages read such a string as JSON does.
        let words = Vec::from_iter(words.into_iter().map(|word| serde_json::Value::from(word).to_string()));
        let separator = if matches!(self, Self::Emacs) { " " } else { ", " };
        let joined =
            |words: &[String], last: &str| [words, &[format!("\"{last}\"")]].concat().join(separator);
        let command = joined(&words, "lsp");
        match self {
            Self::Nvim => nvim(&command),
            Self::Helix => helix(&words[0], &joined(&words[1..], "lsp")),
            Self::Emacs => emacs(&command, &words[0], &joined(&words[1..], "saved")),
        }
    }
}

fn nvim(command: &str) -> String {
    format!(
        r#"-- Sidebench, for Neovim 0.11 or later. This goes in ~/.config/nvim/plugin/sidebench.lua
local function reload(_, changed)
  local buffer = vim.uri_to_bufnr(changed.uri)
  if not vim.bo[buffer].modified then vim.cmd.checktime(buffer) end
end
vim.api.nvim_create_autocmd({{ "BufReadPost", "BufNewFile", "BufWritePre" }}, {{
  callback = function(event)
    if vim.bo[event.buf].buftype ~= "" then return end
    local server = {{ name = "sidebench", cmd = {{ {command} }}, handlers = {{ ["$/sidebench/reload"] = reload }} }}
    local id = vim.lsp.start(server, {{ bufnr = event.buf }})
    if id and vim.lsp.codelens.enable then vim.lsp.codelens.enable(true, {{ client_id = id }}) end
  end,
}})
"#
    )
}

fn helix(program: &str, arguments: &str) -> String {
    format!(
        r#"# Sidebench, for Helix. This goes in ~/.config/helix/languages.toml
[language-server.sidebench]
command = {program}
args = [{arguments}]

# Helix has no list for all languages. Add one such entry for each of yours, with "sidebench" after
# the servers that `hx --health LANGUAGE` names.
[[language]]
name = "rust"
language-servers = ["rust-analyzer", "sidebench"]
"#
    )
}

fn emacs(command: &str, program: &str, saved: &str) -> String {
    format!(
        r#";; Sidebench, for Emacs 29 or later. This goes in your init file. M-x eglot then starts it.
;; Eglot runs one server for a buffer, so this one serves the modes that have no other.
(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '((prog-mode text-mode conf-mode) {command}) t))
;; With any other server, or none, your saves are still credited to you.
(add-hook 'after-save-hook
          (lambda ()
            (unless (file-remote-p buffer-file-name)
              (call-process {program} nil 0 nil {saved} buffer-file-name))))
(global-auto-revert-mode)
"#
    )
}
