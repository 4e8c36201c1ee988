// Warns of others' uncommitted work that a request's git command would take.
import type { Author, PermissionRequest } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { endangeredFiles, endangeredWarning } from "@sidebench/client/display/permission";
import { TriangleAlert } from "lucide-react";
import { Fragment, type CSSProperties } from "react";
import { FileLink } from "../base/FileLink";

interface Props {
  request: PermissionRequest;
  /** Sets `--author`. Each host gives out its own colours. */
  authorStyle: (author: Author) => CSSProperties;
}

export function EndangeredWork({ request, authorStyle }: Props) {
  const files = endangeredFiles(request);
  if (files.length === 0) return null;
  return (
    <div className="endangered">
      <p role="alert">
        <TriangleAlert size={14} className="error-text" />
        <strong>{endangeredWarning(request)}</strong>
      </p>
      <ul aria-label="Work at risk">
        {files.map(({ path, authors }) => (
          <li key={path}>
            <FileLink path={path} /> <span className="muted">by </span>
            {authors.map((author, index) => (
              <Fragment key={index}>
                {index > 0 && ", "}
                <span className="author" style={authorStyle(author)}>
                  {authorLabel(author)}
                </span>
              </Fragment>
            ))}
          </li>
        ))}
      </ul>
    </div>
  );
}
