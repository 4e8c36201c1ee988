// A passage from an agent: as Markdown if that can be rendered, and as it came otherwise.
import { Component, lazy, Suspense, type ReactNode } from "react";
import { isTangled } from "./passages";

const Markdown = lazy(() => import("../markdown/Markdown"));

export function AgentText({ text }: { text: string }) {
  if (text.trim() === "") return null;
  const plain = <p className="as-typed">{text}</p>;
  return (
    <div className="markdown">
      {isTangled(text) ? (
        plain
      ) : (
        <OrElse fallback={plain}>
          <Suspense fallback={plain}>
            <Markdown source={text} />
          </Suspense>
        </OrElse>
      )}
    </div>
  );
}

/** Without this, one passage that fails to render would blank the whole page. */
class OrElse extends Component<{ fallback: ReactNode; children: ReactNode }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
