// The peers' side of expressions.py. Its arguments are a library's name and folder; it reads and writes what
// crates/expr/examples/timing.rs does.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const BATCH = 100;
const [name, folder] = process.argv.slice(2);
const library = createRequire(`${folder}/`)(name);
const { input, seconds, sources } = await json(process.stdin);

function compile(source) {
  if (name === "jsonata") {
    const expression = library(source);
    return () => expression.evaluate(input);
  }
  const expression = library.parse(source);
  const variables = { order: input };
  return () => expression(variables);
}

async function nanoseconds(evaluate, seconds) {
  const started = performance.now();
  let times = 0;
  do {
    for (let turn = 0; turn < BATCH; turn++) {
      const result = evaluate();
      // JSONata's only interface is asynchronous; CEL should not pay for that.
      if (result instanceof Promise) await result;
    }
    times += BATCH;
  } while (performance.now() - started < seconds * 1000);
  return ((performance.now() - started) * 1e6) / times;
}

const timings = [];
for (const source of sources) {
  const evaluate = compile(source);
  await nanoseconds(evaluate, seconds / 2);
  timings.push({ result: await evaluate(), nanoseconds: await nanoseconds(evaluate, seconds) });
}
// CEL's integers are BigInts.
console.log(JSON.stringify(timings, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
