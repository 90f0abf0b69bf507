import { Download, ReceiptText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../api";
import { usdc } from "../format";
import { CopyButton } from "../ui/controls";
import { Await, Card, Empty, type Tone } from "../ui/layout";
import { usePaged } from "../ui/paging";
import { Badge, Time } from "../ui/values";

type Payment = {
  id: string;
  createdAt: string;
  direction: "sale" | "purchase";
  state: string;
  reason: string | null;
  agent: string | null;
  runId: string;
  amountUsdc: number;
  payer: string;
  recipient: string;
  transaction: string | null;
};

const TONES: Record<string, Tone> = {
  paid: "good",
  claimed: "info",
  settling: "info",
  sent: "warn",
  unknown: "warn",
  unconfirmed: "warn",
  refused: "bad",
  refund_owed: "bad",
};

/** `payments` is the path and query that choose them. */
export function Ledger({ payments }: { payments: string }): ReactNode {
  const page = usePaged<{ payments: Payment[] }>(`${payments}&limit=20`);
  const download = (
    <a className="button" href={`${payments}&format=csv`} download>
      <Download size={15} aria-hidden />
      Export CSV
    </a>
  );
  return (
    <Card title="Ledger" actions={page.data?.payments[0] && download}>
      <Await loaded={page}>
        {({ payments }) =>
          payments.length === 0 ? (
            <Empty icon={ReceiptText} title="No payments in these days">
              Each sale and purchase is listed here. To sell calls, launch a flow with a price.
            </Empty>
          ) : (
            <table aria-label="Ledger">
              <thead>
                <tr>
                  <th>When</th>
                  <th>Agent</th>
                  <th>What</th>
                  <th>State</th>
                  <th>Transaction</th>
                  <th className="number">Amount</th>
                </tr>
              </thead>
              <tbody>
                {payments.map((payment) => (
                  <Entry key={payment.id} {...payment} />
                ))}
              </tbody>
            </table>
          )
        }
      </Await>
      {page.pager}
    </Card>
  );
}

function Entry(payment: Payment): ReactNode {
  const isSale = payment.direction === "sale";
  return (
    <tr>
      <td>
        <Link href={path`/runs/${payment.runId}`}>
          <Time iso={payment.createdAt} />
        </Link>
      </td>
      <td>{payment.agent ?? <span className="muted">Draft run</span>}</td>
      <td>
        {isSale ? "Sale to " : "Purchase from "}
        <Hex value={isSale ? payment.payer : payment.recipient} label="address" />
      </td>
      <td>
        <Badge tone={TONES[payment.state]}>{payment.state.replaceAll("_", " ")}</Badge>{" "}
        <small className="muted">{payment.reason?.replaceAll("_", " ")}</small>
      </td>
      <td>{payment.transaction && <Hex value={payment.transaction} label="transaction" />}</td>
      <td className="number">{usdc(isSale ? payment.amountUsdc : -payment.amountUsdc)}</td>
    </tr>
  );
}

function Hex({ value, label }: { value: string; label: string }): ReactNode {
  return (
    <span className="hex">
      <code title={value}>{`${value.slice(0, 6)}…${value.slice(-4)}`}</code>
      <CopyButton text={value} label={`Copy ${label}`} />
    </span>
  );
}
