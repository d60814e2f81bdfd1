// Answers the engine's requests over its private socket, one line of JSON each, in order.
// A script that is sent through Marionette costs two new sandboxes, which is more than most actions do.
import { answer } from "./parent.js";
import { browserWindow, session } from "./session.js";
import { gecko } from "./support.js";

const { NetUtil } = gecko("NetUtil");
// The buffer grows as needed, and takes an answer of up to a gigabyte in one write.
const [SEGMENT_BYTES, SEGMENTS] = [1 << 16, 1 << 14];
// Nothing else holds these, and they must not be collected.
const open = [];

const inAscii = (json) =>
  json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function serve(path) {
  const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
  file.initWithPath(path);
  const sockets = Cc["@mozilla.org/network/socket-transport-service;1"].getService(Ci.nsISocketTransportService);
  const transport = sockets.createUnixDomainTransport(file);
  const output = transport.openOutputStream(0, SEGMENT_BYTES, SEGMENTS);
  const pump = Cc["@mozilla.org/network/input-stream-pump;1"].createInstance(Ci.nsIInputStreamPump);
  let unfinished = "";
  let last = Promise.resolve();

  async function reply(request) {
    // On macOS Firefox outlives its last window.
    if (!browserWindow()) session.death ??= "Firefox's window was closed.";
    const line = `${inAscii(await answer(request).catch(failure))}\n`;
    output.write(line, line.length);
  }

  pump.init(transport.openInputStream(0, 0, 0), 0, 0, true);
  pump.asyncRead({
    onStartRequest() {},
    onStopRequest() {},
    onDataAvailable(_request, input, _offset, count) {
      const lines = (unfinished + NetUtil.readInputStreamToString(input, count)).split("\n");
      unfinished = lines.pop();
      for (const line of lines) last = last.then(() => reply(line));
    },
  });
  open.push(transport, pump);
}

const failure = (error) => JSON.stringify({ code: "engine-error", message: `${error}\n${error.stack}`, events: [] });
