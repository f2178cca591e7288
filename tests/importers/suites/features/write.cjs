module.exports = ({ vars }) => [{ role: "user", content: `${vars.items.length} facts on {{ topic }}` }];
