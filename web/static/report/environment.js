// Lets the page's modules run outside a browser, where `web/report.py` calls `start` and `draw`.
// That engine has plain JavaScript only: no modules, and none of a browser's objects.

/** Modules use these as they load. Nothing happens to a report, so they do nothing. */
Object.assign(globalThis, {
  addEventListener() {},
  queueMicrotask() {},
  scrollTo() {},
  document: { addEventListener() {}, querySelector() {} },
  history: { replaceState() {} },
  location: { hash: "" },
  sessionStorage: { getItem() {} },
  localStorage: { getItem() {} },
});

globalThis.URLSearchParams = class {
  constructor(given) {
    const parse = (pair) => pair.split("=").map(decodeURIComponent);
    this.pairs = typeof given === "string" ? given.split("&").filter(Boolean).map(parse) : given;
  }

  [Symbol.iterator] = () => this.pairs.values();
  toString = () => this.pairs.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
};

const IMPORT = /^import (\{[^}]*\}) from "([^"]+)";$/gm;
const EXPORT = /^export (?:async )?(?:function|class|const) (\w+|\[[^\]]*\])/gm;
const REPLACED = { "lib/answers.js": "report/answers.js" };

const modules = new Map();
let files;

/** Runs a module once, and returns its exports. It knows the two forms that the page uses, and no cycles. */
function load(name) {
  const path = REPLACED[name] ?? name;
  if (!modules.has(path)) {
    const exported = [...files[path].matchAll(EXPORT)].flatMap(([, names]) => names.match(/\w+/g));
    const body = files[path]
      .replace(IMPORT, (_, names, from) => `const ${names.replaceAll(" as ", ": ")} = load("${resolve(path, from)}");`)
      .replace(/^export /gm, "");
    modules.set(path, new Function(`"use strict";${body}\nreturn { ${exported} };\n//# sourceURL=${path}`)());
  }
  return modules.get(path);
}

function resolve(importer, relative) {
  const parts = importer.split("/").slice(0, -1);
  for (const part of relative.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

let about;

function start(pageFiles, aboutTheReport) {
  [files, about] = [pageFiles, aboutTheReport];
  return true;
}

/** Returns `{ html, lacking }`. The report is whole once no answer is lacking. */
function draw(answers) {
  const lacking = load("report/answers.js").provide(answers, about.filters);
  const html = load("report/document.js").reportDocument(about, files);
  return { html, lacking: [...lacking] };
}
