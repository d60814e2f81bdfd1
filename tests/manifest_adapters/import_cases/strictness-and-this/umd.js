(function (root, factory) {
  if (typeof module === "object") module.exports = factory();
  else root.Library = factory();
})(this, function () {
  return { answer: 42 };
});
