// What manifest_adapters/stand_ins/js/core.js gives to every stand-in, in both families.

/** Each property's `typeof`, with a `!` for one that is required. */
type Shape = Record<string, string>;

interface ExtensionEvent {
  addListener(listener: AnyFunction, ...rest: Untyped[]): void;
  removeListener(listener: AnyFunction): void;
  hasListener(listener: AnyFunction): boolean;
  hasListeners?(): boolean;
}

interface Kit {
  /** What one stand-in offers to another. */
  [added: string]: Untyped;
  chrome: Untyped;
  settings: Record<string, Untyped>;
  isBackground: boolean;
  use(provide: (kit: Kit) => unknown): unknown;
  answer<T>(name: string, run: () => T): T;
  forward(call: AnyFunction, args: unknown[]): Untyped;
  withCallerLine(run: () => unknown): Untyped;
  reportLoss(name: string, message: string): void;
  method(name: string, implementation: AnyFunction): AnyFunction;
  methods(namespace: string, implementations: Record<string, AnyFunction>): Record<string, AnyFunction>;
  checkShape(name: string, value: Untyped, shape: Shape): void;
  constants(...values: string[]): Record<string, string>;
  event(name: string): [event: ExtensionEvent, fire: (...args: unknown[]) => void];
  guardListeners(event: ExtensionEvent, guard: (listener: AnyFunction, args: Untyped[]) => unknown): void;
  services: Record<string, AnyFunction>;
  addServices(services: Record<string, AnyFunction>): void;
  inBackground(service: string, ...args: unknown[]): Promise<Untyped>;
  queue(first?: Promise<unknown>): <T>(task: () => T | Promise<T>) => Promise<T>;
  readState(key: string): Promise<Untyped>;
  writeState(key: string, value: unknown): Promise<void>;
}

type View = Window & typeof globalThis;
type Tab = { id: number; windowId: number; url?: string };
type TransferOptions = Transferable[] | { transfer?: Transferable[] } | undefined;
type GeckoError = Error & { fileName?: string; constructor: Untyped };
type ImportedScript = { path: string; vars: string[]; lexicals: string[] };
type ArgumentFit = { calls: string[]; name: string; within: string[]; becomes: string | null; loss: string | null };
type PanelOptions = { enabled: boolean; path?: string };
type PanelTarget = { tabId?: number; windowId?: number };
type UrlFilter = { schemes?: string[]; ports?: (number | number[])[]; [criterion: string]: Untyped };
type PageRule = { id: string; priority: number; conditions: Untyped[]; actions: Untyped[] };
type RequestRule = { id: number; priority?: number; action: { type: string }; condition: Record<string, Untyped> };
type LoadedRule = RequestRule & { rulesetId: string; priority: number; pattern?: RegExp };
type Ruleset = [id: string, rules: RequestRule[]];
type RequestDetails = { tabId: number; type: string; url: string; method: string; [more: string]: Untyped };
type RequestFeedback = {
  matches: { rule: object; tabId: number; timeStamp: number }[];
  showsCount: boolean;
  counts: Map<number, number>;
  allowedBy: Map<number, { priority: number }>;
};
