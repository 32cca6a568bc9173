import { sameOrder } from "../model/reorder";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { ProblemList } from "../parts/problem_list";

export function Advice() {
  const { draft, view } = useEditing();
  const { problems, sequence, advised_sequence: advised } = draft.state;
  const advice = problems.filter(({ severity }) => severity === "advice");
  if (advice.length === 0) return null;
  const take = () => {
    draft.apply({ op: "order", sequence: advised });
    view.update({ wantedFocus: "sequence" });
  };
  return (
    <div class="callout advice" role="group" aria-label="Ordering advice">
      <ProblemList problems={advice} />
      {!sameOrder(advised, sequence) && <Button onClick={take}>Use the advised order</Button>}
    </div>
  );
}
