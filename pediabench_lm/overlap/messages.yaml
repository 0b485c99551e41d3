overlap_search_limits:
  en: >-
    The search finds copies with small edits. It does not look for reworded or translated questions,
    or for short stems that come without their options or their reference.
  zh: 能查到的是原题及稍有改动的副本，不包括改写或翻译过的题目，以及不带选项或参考答案的短题干。
overlap_damaged_lines:
  en: "{file}: lines that are not valid JSON were searched as plain text: {count:,}, from line {first}. Check the file."
  zh: "{file}：从第 {first} 行起，共有 {count:,} 行不是有效的 JSON，已按纯文本查找。请检查该文件。"
overlap_no_chinese:
  en: >-
    {file} holds no Chinese text, so no question could be found in it. If it holds tokens, search
    the text that they were made from.
  zh: "{file} 不含中文，因此查不到任何题目。如果其中是词元编号，请改查分词前的文本。"
overlap_skipped_files:
  en: "Not searched, because they are not JSON, CSV or Parquet files: {files}."
  zh: 以下文件不是 JSON、CSV 或 Parquet 文件，未查找：{files}。
