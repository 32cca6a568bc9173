import { bySeverity } from "../model/problems";
import type { Problem } from "../protocol";
import { Icon } from "./icon";

export function ProblemList({ problems, id }: { problems: Problem[]; id?: string }) {
  if (problems.length === 0) return null;
  // Several selected units often have the same one.
  const distinct = new Map(bySeverity(problems).map((one) => [one.message, one.severity]));
  return (
    <ul class="problems" id={id}>
      {[...distinct].map(([message, severity]) => (
        <li key={message} class={severity}>
          <Icon name={severity} />
          <span>
            <span class="unseen">{severity}: </span>
            {message}
          </span>
        </li>
      ))}
    </ul>
  );
}
