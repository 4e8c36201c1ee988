// Says that a form holds what was entered earlier, so that it is not sent unnoticed.

export function RestoredNote({ form }: { form: { isRestored: boolean; clear: () => void } }) {
  if (!form.isRestored) return null;
  return (
    <span className="muted grow" role="note">
      Kept from last time.{" "}
      <button type="button" className="link" onClick={form.clear}>
        Start over
      </button>
    </span>
  );
}
