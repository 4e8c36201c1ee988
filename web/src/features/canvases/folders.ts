// Which changes in the workspace can add, remove or alter an extension.

const FOLDERS = [".agents/extensions/", ".github/extensions/"];

/** A folder above counts too, since moving it moves them. */
export function touchesExtensions(path: string): boolean {
  return FOLDERS.some((folder) => path.startsWith(folder) || folder.startsWith(`${path}/`));
}
