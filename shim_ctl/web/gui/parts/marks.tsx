// The small signs that lead to a change, a problem or a match.
import { gravest, tally } from "../model/problems";
import type { Settings } from "../model/settings";
import { count } from "../model/words";
import type { Problem } from "../protocol";
import { useEditing } from "./context";
import { Icon } from "./icon";

export function ProblemMark({ problems }: { problems: Problem[] }) {
  const severity = gravest(problems);
  if (!severity) return null;
  const label = tally(problems);
  return (
    <span class={`problem-mark ${severity}`} role="img" aria-label={label} title={label}>
      <Icon name={severity} />
    </span>
  );
}

/** For all that lies at or below the paths. */
export function Marks({ settings, paths }: { settings: Settings; paths: string[] }) {
  const changes = paths.reduce((sum, path) => sum + settings.changesIn(path), 0);
  const label = count(changes, "changed value");
  return (
    <>
      {changes > 0 && <span class="changed-mark" role="img" aria-label={label} title={label} />}
      <ProblemMark problems={paths.flatMap((path) => settings.problemsIn(path))} />
    </>
  );
}

export function Highlighted({ text }: { text: string }) {
  const { query } = useEditing().view;
  const start = query ? text.toLowerCase().indexOf(query.toLowerCase()) : -1;
  if (start < 0) return <>{text}</>;
  return (
    <>
      {text.slice(0, start)}
      <mark>{text.slice(start, start + query.length)}</mark>
      {text.slice(start + query.length)}
    </>
  );
}
