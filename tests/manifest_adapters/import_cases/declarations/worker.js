const before = [typeof plain, typeof hoisted, typeof Shape, "plain" in self];
importScripts("globals.js", "minified.js");
counter += 10;
chrome.storage.local.set({
  done: {
    before,
    variables: [plain, self.plain, typeof unset, "unset" in self, nested, index, key, item, caught],
    patterns: [first, renamed, fallback, rest, head, tail],
    lexicals: [fixed, next(), counter, typeof blank, "fixed" in self, new Square().sides, Shape.name, arrow.name],
    functions: [early, self.hoisted === hoisted, [...numbers()], later.name, inBlock(), callsInBlock()],
    private: [typeof local, typeof blockScoped, typeof step, typeof inStaticBlock],
    minified: [m1, m2(), m3, m4.name, m5(), m6],
  },
});
