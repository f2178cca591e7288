// Fills in a template with Nunjucks. In a template that is JSON, each string is filled in by itself.
const { resolve } = require("path");
const { pathToFileURL } = require("url");
const { Environment } = require("nunjucks");

module.exports = async (template, vars, filters) => {
  const engine = new Environment([], { autoescape: false }).addGlobal("env", process.env);
  for (const [name, file] of Object.entries(filters)) {
    const found = (await import(pathToFileURL(resolve(__dirname, file)))).default;
    engine.addFilter(name, found.default ?? found);
  }
  const fill = (_, value) => (typeof value === "string" ? engine.renderString(value, vars) : value);
  try {
    return JSON.stringify(JSON.parse(template, fill), null, 2);
  } catch {
    return engine.renderString(template, vars);
  }
};
