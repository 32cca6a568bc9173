import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { connection } from "../model/api";
import { offlineText } from "../model/offline_text";
import type { Severity } from "../model/problems";
import { fileName } from "../model/words";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { Icon } from "../parts/icon";

interface Props {
  severity: Severity;
  text: string;
  children: ComponentChildren;
}

const Banner = ({ severity, text, children }: Props) => (
  <div class={`banner callout ${severity}`} role="alert">
    <Icon name={severity} />
    <span>{text}</span>
    {children}
  </div>
);

function download(name: string, text: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

function LostServer() {
  const { session, draft } = useEditing();
  const [address, setAddress] = useState("");
  const name = fileName(draft.saved.file ?? `${draft.template}.json`);
  const text =
    "The editor's server does not answer. Your work stays in this page, which goes on when the " +
    "connection is back. If the server was stopped, start it again and paste its address.";
  return (
    <Banner severity="error" text={text}>
      <input
        type="url"
        aria-label="New address"
        placeholder="New address"
        value={address}
        onInput={(event) => setAddress(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          void session.continueAt(address);
        }}
      />
      <Button onClick={() => session.continueAt(address)}>Continue there</Button>
      <Button onClick={() => download(name, offlineText(draft))}>Download the JSON</Button>
    </Banner>
  );
}

export function Banners() {
  const { session, draft } = useEditing();
  const news = session.disk.news(draft);
  return (
    <div>
      {connection.lost && <LostServer />}
      {news && (
        <Banner severity="warning" text={`${session.title} was ${news} on disk by something else.`}>
          {news === "changed" && <Button onClick={() => session.reload()}>Reload</Button>}
          <Button onClick={() => session.disk.dismiss()}>Keep my version</Button>
        </Banner>
      )}
      {session.notes.length > 0 && (
        <Banner severity="note" text={session.notes.join("\n")}>
          <Button
            look="quiet"
            icon="close"
            label="Dismiss"
            onClick={() => session.dismissNotes()}
          />
        </Banner>
      )}
    </div>
  );
}
