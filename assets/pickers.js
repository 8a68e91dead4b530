// Which of a list's options match what was typed.
window.dashMantineFunctions = {
  ...window.dashMantineFunctions,
  everyWord({ options, search }) {
    const words = search.toLowerCase().split(/\s+/);
    return options.filter(({ label, aliases = "" }) =>
      words.every((word) => `${label} ${aliases}`.toLowerCase().includes(word)),
    );
  },
  searchedByServer: ({ options }) => options,
};
