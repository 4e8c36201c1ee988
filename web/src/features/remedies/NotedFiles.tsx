// What an item means, and the names of its files.
import { readable } from "@sidebench/client/display/words";

export function NotedFiles(props: { about: string; heading: string; paths: string[] }) {
  const { about, heading, paths } = props;
  return (
    <>
      <p className="muted">{about}</p>
      {paths.length > 0 && (
        <>
          <h3>{heading}</h3>
          <ul className="noted-files" aria-label="Files">
            {paths.map((path) => (
              <li key={path}>{readable(path)}</li>
            ))}
          </ul>
        </>
      )}
    </>
  );
}
