// node validate.js FILE...  prints, for each file, the issues that Khronos' validator finds.
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import validator from "gltf-validator";

const reports = [];
for (const file of process.argv.slice(2)) {
  const report = await validator.validateBytes(await readFile(file), {
    maxIssues: 0,
    externalResourceFunction: (uri) => readFile(resolve(dirname(file), decodeURIComponent(uri))),
  });
  reports.push(report.issues.messages);
}
console.log(JSON.stringify(reports));
