import type { Session } from "../model/session";
import { fileName } from "../model/words";
import { Button } from "../parts/button";
import { Icon } from "../parts/icon";
import type { KnownFile, Overview } from "../protocol";
import { ThemeButton } from "./theme_button";

interface FileProps {
  session: Session;
  file: KnownFile;
  /** Only the default config can be opened before it exists. */
  isDefault?: boolean;
}

const FileEntry = ({ session, file: { path, exists }, isDefault }: FileProps) => (
  <button
    class="entry"
    disabled={!exists && !isDefault}
    onClick={() => session.open({ file: path })}
  >
    <Icon name="file" />
    <span>
      <b>{fileName(path)}</b>{" "}
      {!exists && <span class="badge">{isDefault ? "not created yet" : "missing"}</span>}
      <small>{path}</small>
    </span>
  </button>
);

const Choices = ({ session, overview }: { session: Session; overview: Overview }) => (
  <div class="choices">
    <div>
      {overview.default_file && (
        <section class="card" aria-label="Default config">
          <h2>Default config</h2>
          <p class="hint">What a run reads unless it is told otherwise.</p>
          <FileEntry session={session} file={overview.default_file} isDefault />
        </section>
      )}
      <section class="card" aria-label="Recent files">
        <div class="heading">
          <h2>Recent files</h2>
          <Button icon="folder" onClick={() => session.openAnother()}>
            Open…
          </Button>
        </div>
        {overview.recent.length === 0 && <p class="hint">Files that you open or save come here.</p>}
        {overview.recent.map((file) => (
          <FileEntry key={file.path} session={session} file={file} />
        ))}
      </section>
    </div>
    <section class="card" aria-label="Templates">
      <h2>Templates</h2>
      <p class="hint">Start from one, and save it as the default config or under another name.</p>
      <div class="templates">
        {overview.templates.map(({ name, description }) => (
          <button key={name} class="entry" onClick={() => session.open({ template: name })}>
            <span>
              <b>{name}</b> <small>{description}</small>
            </span>
          </button>
        ))}
      </div>
    </section>
  </div>
);

export function Welcome({ session }: { session: Session }) {
  const { overview, draft } = session;
  return (
    <main class="welcome">
      <header>
        <div>
          <h1>
            <span class="brand">Shim</span> configuration
          </h1>
          <p class="hint">
            Choose the plugins of a run, their order and their settings.
            {overview && ` Shim ${overview.version} on ${overview.host}.`}
          </p>
        </div>
        {draft && (
          <Button look="primary" icon="back" onClick={() => session.resume()}>
            Back to {session.title}
            {draft.dirty && " (unsaved)"}
          </Button>
        )}
        <ThemeButton />
      </header>
      {overview && <Choices session={session} overview={overview} />}
    </main>
  );
}
