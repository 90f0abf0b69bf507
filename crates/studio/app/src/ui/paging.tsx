// A list of the API, a page at a time.

import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Loaded, useApi } from "../api";
import { Button } from "./controls";

/** `list` is a path with a query. A new one starts at its first page. */
export function usePaged<T>(list: string, everyMs?: number): Loaded<T> & { pager: ReactNode } {
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  const cursors = trail.list === list ? trail.cursors : [];
  const cursor = cursors.at(-1);
  const loaded = useApi<T & { nextCursor: string | null }>(
    cursor ? `${list}&cursor=${encodeURIComponent(cursor)}` : list,
    everyMs,
  );
  const next = loaded.data?.nextCursor;
  const back = (): void => setTrail({ list, cursors: cursors.slice(0, -1) });
  const forward = (): void => setTrail({ list, cursors: [...cursors, next ?? ""] });
  return { ...loaded, pager: <Pager onBack={cursor ? back : undefined} onForward={next ? forward : undefined} /> };
}

export function Pager({ onBack, onForward }: { onBack?: () => void; onForward?: () => void }): ReactNode {
  return (
    (onBack || onForward) && (
      <div className="row end">
        <Button icon={ChevronLeft} disabled={!onBack} onClick={onBack}>
          Previous
        </Button>
        <Button icon={ChevronRight} disabled={!onForward} onClick={onForward}>
          Next
        </Button>
      </div>
    )
  );
}
