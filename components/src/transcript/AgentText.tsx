// Shows a passage of an agent's text as Markdown, or as plain text if that cannot be rendered.
import { Component, lazy, Suspense, type ReactNode } from "react";
import { isTooDeeplyNested } from "./passages";

const Markdown = lazy(() => import("../markdown/Markdown"));

export function AgentText({ text }: { text: string }) {
  if (text.trim() === "") return null;
  const plain = <p className="as-typed">{text}</p>;
  return (
    <div className="markdown">
      {isTooDeeplyNested(text) ? (
        plain
      ) : (
        <ErrorBoundary fallback={plain}>
          <Suspense fallback={plain}>
            <Markdown source={text} />
          </Suspense>
        </ErrorBoundary>
      )}
    </div>
  );
}

/** Catches a passage that fails to render, which would otherwise blank the whole page. */
class ErrorBoundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
