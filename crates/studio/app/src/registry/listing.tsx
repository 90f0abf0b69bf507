// An agent in the registry, and the marks that every view of it shows.

import type { ReactNode } from "react";
import { Badge } from "../ui/values";

export type Listing = {
  agent_id: string;
  org_name: string | null;
  org_domain: string | null;
  verified: boolean;
  trust_score: number;
  transaction_count: number;
  success_rate: number | null;
  flags: string[];
  capabilities: { name: string }[];
  specialty: string | null;
  message_protocol: string;
  contact_info: string | null;
  routing: { settlement_rail: string[]; price_schedule: { task: string; price: number }[] };
  registered_at: string;
  last_active: string | null;
  evidence: {
    distinct_reviewers: number;
    observed_calls: number;
    observed_success_rate: number | null;
    observed_latency_ms: number | null;
  };
};

export function Score({ value }: { value: number }): ReactNode {
  return <span className={`score ${value >= 70 ? "good" : value >= 50 ? "warn" : ""}`}>{value}</span>;
}

export function Marks({ listing }: { listing: Listing }): ReactNode {
  return (
    <>
      {listing.verified && <Badge tone="good">verified</Badge>}
      {listing.flags.map((flag) => (
        <Badge key={flag} tone="warn">
          {flag.replaceAll("_", " ")}
        </Badge>
      ))}
    </>
  );
}

export function Capabilities({ listing }: { listing: Listing }): ReactNode {
  return (
    <div className="row capabilities">
      {listing.capabilities.map(({ name }) => (
        <Badge key={name}>{name}</Badge>
      ))}
    </div>
  );
}

/** Anyone can claim any org's name. */
export function orgOf({ org_name, org_domain, verified }: Listing): string {
  const org = [org_name, org_domain].filter(Boolean).join(", ");
  return org && !verified ? `${org} (unproved)` : org;
}
