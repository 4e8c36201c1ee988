// An author's name, in their colour.
import type { Author } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { authorStyle } from "./authors";

export function AuthorName({ author }: { author: Author }) {
  return (
    <span className="author" style={authorStyle(author)}>
      {authorLabel(author)}
    </span>
  );
}
