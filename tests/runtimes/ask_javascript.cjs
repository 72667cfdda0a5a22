// What the tokenizer of transformers.js makes of each folder. The question comes as JSON.
const fs = require("node:fs");
const { Tokenizer } = require("@huggingface/tokenizers");

const read = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

function describe(folder, texts) {
  try {
    const files = ["tokenizer.json", "tokenizer_config.json"];
    const tokenizer = new Tokenizer(...files.map((name) => read(`${folder}/${name}`)));
    const ids = texts.map((text) => tokenizer.encode(text).ids);
    const decode = (each) => (each.length ? tokenizer.decode(each, { skip_special_tokens: false }) : "");
    return { ids, decoded: ids.map(decode) };
  } catch (error) {
    return { refused: String(error) };
  }
}

const answers = Object.entries(read(0)).map(([name, asked]) => [name, describe(...asked)]);
process.stdout.write(JSON.stringify(Object.fromEntries(answers)));
