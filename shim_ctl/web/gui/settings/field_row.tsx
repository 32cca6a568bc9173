// One field, or the same field of several selected groups.
import { gravest } from "../model/problems";
import { labelOf } from "../model/scheme";
import { holds, matchingOptions } from "../model/search";
import type { Settings } from "../model/settings";
import { controlId } from "../model/view";
import { textOf } from "../model/words";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { Highlighted } from "../parts/marks";
import { ProblemList } from "../parts/problem_list";
import type { Field } from "../protocol";
import { Widget } from "../widgets/widget";

interface Props {
  settings: Settings;
  fields: Field[];
}

const anyChanged = ({ settings, fields }: Props) =>
  fields.some(({ path }) => settings.changesIn(path) > 0);

export function Sources({ settings, fields }: Props) {
  const sources = new Set(fields.flatMap((field) => settings.source(field) ?? []));
  return sources.size > 0 ? <span class="badge note">from {[...sources].join(", ")}</span> : null;
}

export function Reset({ settings, fields, name }: Props & { name: string }) {
  const { view } = useEditing();
  if (!settings.canReset(fields)) return null;
  const defaults = new Set(fields.map((field) => textOf(field.default)));
  const [value] = defaults;
  const reset = () => {
    settings.reset(fields);
    view.update({ wantedFocus: controlId(fields[0]) });
  };
  const target = defaults.size > 1 ? "the defaults" : /^(\[\])?$/.test(value) ? "empty" : value;
  return <Button look="quiet" icon="reset" label={`Reset ${name} to ${target}`} onClick={reset} />;
}

/** Why a search found a field, where its label does not show it. */
function Matches({ field }: { field: Field }) {
  const { query } = useEditing().view;
  const options = matchingOptions(field, query).map(({ value, label }) =>
    holds(label, query) ? label : `${label} (${value})`,
  );
  const byId = holds(field.id, query) && !holds(labelOf(field), query);
  return (
    <>
      {[...(byId ? [`Id: ${field.id}`] : []), ...options.map((text) => `Option: ${text}`)].map(
        (text) => (
          <p key={text} class="hint">
            <Highlighted text={text} />
          </p>
        ),
      )}
    </>
  );
}

export function FieldRow({ settings, fields }: Props) {
  const [field] = fields;
  const id = controlId(field);
  const problems = settings.problemsAt(fields);
  const isChanged = anyChanged({ settings, fields });
  const control = {
    id,
    "aria-labelledby": `label:${id}`,
    "aria-describedby": `about:${id} problems:${id}`,
    "aria-invalid": gravest(problems) === "error",
  };
  return (
    <div class={isChanged ? "field changed" : "field"} data-path={field.path}>
      <div class="about">
        <div class="field-name">
          <label id={`label:${id}`} for={id} title={field.path}>
            <Highlighted text={labelOf(field)} />
          </label>
          {isChanged && (
            <span class="changed-mark" role="img" aria-label="changed" title="Changed" />
          )}
          {field.advanced && <span class="badge">advanced</span>}
          <Sources settings={settings} fields={fields} />
        </div>
        <p class="hint" id={`about:${id}`}>
          {field.description}
          {field.no_effect && problems.length === 0 && ` Has no effect: ${field.no_effect}.`}
        </p>
      </div>
      <div class="control">
        <Widget settings={settings} fields={fields} control={control} />
        <Matches field={field} />
      </div>
      <Reset settings={settings} fields={fields} name={labelOf(field)} />
      <ProblemList id={`problems:${id}`} problems={problems} />
    </div>
  );
}
