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

async function answer(request) {
  // This compiles the text, and doesn't run it.
  if ("syntax" in request) return void new Function("output", "context", request.syntax);
  const found = await find(request.file, request.name);
  return request.arguments ? found(...request.arguments) : null;
}

for await (const line of createInterface({ input: process.stdin })) {
  let text;
  try {
    text = JSON.stringify({ value: (await answer(JSON.parse(line))) ?? null });
  } catch (error) {
    text = JSON.stringify({ error: String(error) });
  }
  reply(text + "\n");
}
process.exit(0);
