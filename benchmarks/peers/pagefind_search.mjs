// For each query line on stdin, prints the URLs of Pagefind's top ten results as JSON.
import { createInterface } from "node:readline";

const [script, basePath] = process.argv.slice(2);
const pagefind = await import(script);
await pagefind.options({ basePath, baseUrl: "/" });
for await (const query of createInterface({ input: process.stdin })) {
  const { results } = await pagefind.search(query);
  const pages = await Promise.all(results.slice(0, 10).map((result) => result.data()));
  console.log(JSON.stringify(pages.map((page) => page.url)));
}
