import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { gravest } from "../model/problems";
import { ACTIVE_TAB_ID } from "../model/view";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import type { Problem } from "../protocol";

const PARTS = /^(\s*)("(?:[^"\\]|\\.)*":)?(.*)$/s;

function Line({ text, problems }: { text: string; problems: Problem[] }) {
  const [, indent, key, rest] = PARTS.exec(text) ?? [];
  const title = problems.map(({ message }) => message).join("\n");
  return (
    <span class={`line ${gravest(problems) ?? ""}`} title={title || undefined}>
      <span class="indent">{indent}</span>
      {key && <span class="key">{key}</span>}
      {`${rest}\n`}
    </span>
  );
}

export function JsonView() {
  const { draft, view } = useEditing();
  const { text, problems } = draft.state;
  const lines = useMemo(() => text.trimEnd().split("\n"), [text]);
  const content = useMemo(
    () =>
      lines.map((line, index) => (
        <Line text={line} problems={problems.filter((one) => one.line === index + 1)} />
      )),
    [lines, problems],
  );

  const code = useRef<HTMLPreElement>(null);
  const before = useRef(lines);
  useLayoutEffect(() => {
    const firstChange = lines.findIndex((line, index) => line !== before.current[index]);
    code.current?.children[firstChange]?.scrollIntoView({ block: "center" });
    before.current = lines;
  }, [lines]);

  return (
    <section class="card json" aria-label="JSON" aria-busy={draft.waiting > 0}>
      <div class="heading">
        <h2>What will be saved</h2>
        <Button
          look="quiet"
          icon="close"
          label="Close the JSON"
          onClick={() => view.update({ showsJson: false, wantedFocus: ACTIVE_TAB_ID })}
        />
      </div>
      <pre ref={code} tabIndex={0}>
        {content}
      </pre>
    </section>
  );
}
