// One side of a clash.

export function ClashSide({ text }: { text: string }) {
  return text === "" ? <p className="muted">These lines were removed.</p> : <pre>{text}</pre>;
}
