import type { ReactNode } from "react";
import { dateTime, relativeTime } from "../format";

export function NextRun({ iso }: { iso: string }): ReactNode {
  return <time dateTime={iso}>{`${relativeTime(iso)}, on ${dateTime(iso)}`}</time>;
}
