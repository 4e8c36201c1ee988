// Names in one column and their values in the next. One without a value is left out.
import type { ReactNode } from "react";

export function DescriptionList({ terms }: { terms: Record<string, ReactNode> }) {
  return (
    <dl className="terms">
      {Object.entries(terms)
        .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : Boolean(value)))
        .map(([term, value]) => (
          <div key={term}>
            <dt className="muted">{term}</dt>
            <dd className="as-typed">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
