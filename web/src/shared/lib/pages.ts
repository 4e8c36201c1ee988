// Divides a list of files into pages that are quick to render.

export interface Paged {
  path: string;
  patch?: string | null;
}

/** About a thousand lines. */
const PATCH_CHARACTERS = 40_000;

/** Each page has at most `size` files, and fewer if their patches are long. There is always one. */
export function pagesOf<File extends Paged>(files: File[], size: number): File[][] {
  let page: File[] = [];
  let characters = 0;
  const pages = [page];
  for (const file of files) {
    const length = file.patch?.length ?? 0;
    if (page.length === size || (page.length > 0 && characters + length > PATCH_CHARACTERS)) {
      page = [];
      characters = 0;
      pages.push(page);
    }
    page.push(file);
    characters += length;
  }
  return pages;
}
