// What the site's scripts take from other scripts on the page, for the type checker.

// From glossary.py and downloads.py.
declare const GLOSSARY: [term: string, page: string, id: string][];
declare const markovDownload: { notebook: string; wheel: string };

// From Sphinx's search.
type SearchResult = [
  page: string,
  title: string,
  anchor: string,
  description: string,
  score: number,
  file: string,
];
declare const Search: {
  performTermsSearch: (words: Set<string>, excluded: Set<string>) => SearchResult[];
  performObjectSearch: (word: string, words: Set<string>) => SearchResult[];
};
declare const DOCUMENTATION_OPTIONS: { SHOW_SEARCH_SUMMARY: boolean };
declare const Stemmer: new () => { stemWord: (word: string) => string };
declare const splitQuery: (query: string) => string[];
declare const stopwords: string[];
