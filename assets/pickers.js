// Which of a list's options match what was typed. Matches by name come before those by alias.
window.dashMantineFunctions = {
  ...window.dashMantineFunctions,
  everyWord({ options, search }) {
    const words = search.toLowerCase().split(/\s+/);
    const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
    return options
      .filter(({ label, aliases = "" }) => matches(`${label} ${aliases}`))
      .sort((first, second) => matches(second.label) - matches(first.label));
  },
  searchedByServer: ({ options }) => options,
};
