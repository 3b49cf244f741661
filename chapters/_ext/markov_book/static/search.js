// Two additions to Sphinx's search, whose own scores stay below 100.
{
  const { performTermsSearch, performObjectSearch } = Search;
  // Excerpts are fetched, which a page opened from a file may not do.
  DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";

  const stemmer = new Stemmer();
  /** @param {string} text */
  const stems = (text) =>
    splitQuery(text.toLowerCase())
      .filter((word) => !stopwords.includes(word))
      .map((word) => stemmer.stemWord(word));

  // A glossary term that holds every word of the query comes first, the shortest foremost.
  Search.performTermsSearch = (words, excluded) => {
    const terms = GLOSSARY.filter(
      ([term]) => words.size && [...words].every((word) => stems(term).includes(word)),
    );
    /** @type {SearchResult[]} */
    const first = terms.map(([term, page, id]) => [
      page,
      term,
      `#${id}`,
      "glossary",
      200 - term.length,
      page,
    ]);
    return [...first, ...performTermsSearch(words, excluded)];
  };

  // Readers write `mt.phases` for what the reference calls `markov_tools.phases`.
  Search.performObjectSearch = (word, words) => {
    const inFull = (/** @type {string} */ name) => (name === "mt" ? "markov_tools" : name);
    const names = [...words].map(inFull);
    const results = performObjectSearch(inFull(word), new Set(names));
    for (const result of results) if (result[1].toLowerCase() === names.join(".")) result[4] = 300;
    return results;
  };
}
