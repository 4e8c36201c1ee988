// How many lines a change added and removed.

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="line-counts">
      {added > 0 && <span className="git-added-text">+{added}</span>}
      {removed > 0 && <span className="git-deleted-text">−{removed}</span>}
    </span>
  );
}
