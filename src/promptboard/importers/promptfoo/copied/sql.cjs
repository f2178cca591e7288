// A check: the output is SQL, and touches only the tables and columns that are allowed.
const { Parser } = require("node-sql-parser");

function problemIn(sql, config) {
  const parser = new Parser();
  try {
    parser.astify(sql, { database: config.dialect });
    for (const type of ["table", "column"].filter((each) => config[each])) {
      parser.whiteListCheck(sql, config[type], { database: config.dialect, type });
    }
    return "";
  } catch (error) {
    return String(error).slice(0, 200);
  }
}

module.exports = (output, { config }) => {
  const text = typeof output === "string" ? output : JSON.stringify(output);
  const fenced = config.inFence && /`{3}(sql)?(?<code>[^`]+)`{3}/.exec(text);
  const problem = problemIn(fenced ? fenced.groups.code.trim() : text, config);
  const pass = Boolean(problem) === Boolean(config.negated);
  return { pass, score: Number(pass), reason: problem || "it is allowed SQL" };
};
