// Which changes in the workspace can add, remove or alter an extension.

const FOLDERS = [".agents/extensions/", ".github/extensions/"];

/** Whether a path is in an extensions folder, or is a parent of one, whose move moves it too. */
export function touchesExtensions(path: string): boolean {
  return FOLDERS.some((folder) => path.startsWith(folder) || folder.startsWith(`${path}/`));
}
