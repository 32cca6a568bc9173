import { search, type Found } from "../model/search";
import type { Settings } from "../model/settings";
import { SEARCH_ID, type View } from "../model/view";
import { count } from "../model/words";
import { Button } from "../parts/button";
import { Checkbox } from "../parts/checkbox";
import { useEditing } from "../parts/context";
import { Icon } from "../parts/icon";

interface Props {
  found: Found;
  others: Settings[];
}

function Results({ found, others }: Props) {
  const { view } = useEditing();
  const link = (text: string, changes: Partial<View>) => (
    <Button
      key={text}
      look="link"
      onClick={() => view.update({ ...changes, wantedFocus: SEARCH_ID })}
    >
      {text}
    </Button>
  );
  const elsewhere = others.map(({ name, root }) => {
    const { matches } = search(root, view.query, true);
    return matches > 0 && link(`${matches} in ${name}`, { tab: name });
  });
  return (
    <>
      <span>{found.matches > 0 ? count(found.matches, "match", "matches") : "No match"} here</span>
      {found.advancedMatches > 0 &&
        link(`${found.advancedMatches} hidden as advanced`, { showsAdvanced: true })}
      {elsewhere}
    </>
  );
}

export function SearchBar(props: Props) {
  const { view } = useEditing();
  return (
    <div class="search-bar">
      <div class="search" role="search">
        <Icon name="search" />
        <input
          id={SEARCH_ID}
          type="search"
          aria-label="Search groups, fields and options"
          aria-keyshortcuts="Control+F"
          placeholder="Search (Ctrl+F)"
          autocomplete="off"
          spellcheck={false}
          value={view.searchText}
          onInput={(event) => view.searchFor(event.currentTarget.value)}
        />
      </div>
      <div class="results" role="status" aria-label="Search results">
        {view.query && <Results {...props} />}
      </div>
      <label class="check">
        <Checkbox
          role="switch"
          state={view.showsAdvanced}
          onChoose={(showsAdvanced) => view.update({ showsAdvanced })}
        />
        Show advanced
      </label>
    </div>
  );
}
