import type { ReactNode } from "react";

export default function EditorScreen(_: { id: string }): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
