module.exports.hasDigit = async (output) => /\d/.test(output);
