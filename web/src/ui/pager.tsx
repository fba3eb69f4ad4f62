import { useState } from "preact/hooks";
import { Button } from "./parts";

/** The cursors of the pages that led here. They are dropped when `listing` changes. */
export function usePages(listing: string) {
  const [state, setState] = useState({ listing, trail: [] as string[] });
  const trail = state.listing === listing ? state.trail : [];
  const turn = (to: string[]) => setState({ listing, trail: to });
  return {
    cursor: trail.at(-1),
    controls: (next?: string) =>
      (next || trail.length > 0) && (
        <div class="card-foot">
          <span class="quiet">Page {trail.length + 1}</span>
          <Button disabled={trail.length === 0} onClick={() => turn(trail.slice(0, -1))}>
            Previous
          </Button>
          <Button disabled={!next} onClick={() => next && turn([...trail, next])}>
            Next
          </Button>
        </div>
      ),
  };
}
