// Finds the heading that a link such as `#getting-started` names.

/**
 * Headings are named as on GitHub. They get no `id`, because untrusted text could then take the
 * name of one of the page's own elements.
 */
export function findSection(markdown: Element, name: string): Element | undefined {
  const repeats = new Map<string, number>();
  for (const heading of markdown.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
    const words = heading.textContent.toLowerCase().replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "");
    const slug = words.replaceAll(" ", "-");
    const earlier = repeats.get(slug) ?? 0;
    if (name.toLowerCase() === (earlier > 0 ? `${slug}-${earlier}` : slug)) return heading;
    repeats.set(slug, earlier + 1);
  }
  // A footnote has an id, with a prefix that makes it harmless.
  return markdown.querySelector(`[id="${CSS.escape(name)}"]`) ?? undefined;
}
