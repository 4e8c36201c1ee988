// Gives the keyboard to the webview's form, if the webview has the focus and nothing in it does.

export function focusForm(): void {
  if (!document.hasFocus() || document.activeElement !== document.body) return;
  document.querySelector<HTMLElement>(".question, .prompt-box textarea")?.focus();
}
