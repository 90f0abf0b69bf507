// Lines to paste into a terminal or a program.

import type { Json } from "../json";

export type Snippet = { label: string; text: string };

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

type Callable = { slug: string; runUrl: string; input: Json; isPublic: boolean; priceUsdc: number };

export function callSnippets({ slug, runUrl, input, isPublic, priceUsdc }: Callable): Snippet[] {
  const key = isPublic ? "" : ` \\\n  -H "Authorization: Bearer $HAWKER_KEY"`;
  const body = shellQuote(JSON.stringify({ input }));
  const server = shellQuote(runUrl.slice(0, runUrl.lastIndexOf("/api/agents/")));
  const price = priceUsdc > 0 ? ` --max-price ${priceUsdc}` : "";
  return [
    {
      label: "curl",
      text: `curl ${shellQuote(runUrl)}${key} \\\n  -H 'Content-Type: application/json' \\\n  -d ${body}`,
    },
    {
      label: "hawker",
      text: `HAWKER_URL=${server} hawker call ${slug}${price} \\\n  --input ${shellQuote(JSON.stringify(input))}`,
    },
  ];
}
