// The child process that runs JavaScript checks. It reads and writes lines of JSON.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const reply = process.stdout.write.bind(process.stdout);
// What a function prints must not mix with the replies.
process.stdout.write = process.stderr.write.bind(process.stderr);

async function find(file, name) {
  const module = await import(pathToFileURL(file).href);
  const main = module.default?.default ?? module.default;
  const found = name ? (main?.[name] ?? module[name]) : main;
  if (typeof found !== "function") throw new Error(`it exports no function ${name || "as its default"}`);
  return found;
}

// A read is recorded, since the function could catch an exception.
function watched(context, unsupported, read) {
  const noting = (trap) => (target, name) => {
    if (unsupported.includes(name) && !(name in target)) read.push(name);
    return trap(target, name);
  };
  return new Proxy(context, { get: noting(Reflect.get), has: noting(Reflect.has) });
}

async function answer(request, read) {
  // This compiles the text, and doesn't run it.
  if ("syntax" in request) return void new Function("output", "context", request.syntax);
  const found = await find(request.file, request.name);
  if (!request.arguments) return null;
  const [output, context] = request.arguments;
  return found(output, watched(context, request.unsupported, read));
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const read = [];
  let text;
  try {
    text = JSON.stringify({ value: (await answer(request, read)) ?? null });
  } catch (error) {
    text = JSON.stringify({ error: String(error) });
  }
  if (read.length) text = JSON.stringify({ unsupported: read[0] });
  reply(`\n${request.id}${text}\n`);
}
process.exit(0);
