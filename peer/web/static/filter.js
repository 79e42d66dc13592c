// Whether a title fits what was typed, however its punctuation and numerals are spelled.

const NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii".split(" ");

export const plain = (text) => text.normalize("NFKD").replace(/[\p{M}'’‘`.]/gu, "").toLowerCase();

const inDigits = (word) => (NUMERALS.includes(word) ? String(NUMERALS.indexOf(word) + 1) : word);

const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/** Returns a test for `plain` titles. A sequel's number must be a whole word: 2 is not in 2006. */
export function fitting(typed) {
  const tests = wordsOf(plain(typed)).map((word, place) => {
    const number = inDigits(word);
    const whole = (text) => wordsOf(text).some((other) => inDigits(other) === number);
    const isSequel = place > 0 && /^\d\d?$/.test(number);
    return isSequel ? whole : (text) => text.includes(word);
  });
  return (text) => tests.every((test) => test(text));
}
