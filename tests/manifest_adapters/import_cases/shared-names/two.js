function helper() { return "helper two"; }
const Exported = self.Exported || {};
self.Exported = Exported;
