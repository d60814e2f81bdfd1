// Reports each `sendResponse` that comes after Firefox has closed the message's channel.
import { loopsIn, placeIn, realms, report } from "./realms.js";
import { gecko } from "./support.js";

export function watchLateReplies() {
  const { prototype } = gecko("ExtensionChild").MessageEvent;
  const { wrapResponse } = prototype;
  prototype.wrapResponse = function (fire, ...rest) {
    const { context } = this;
    const realm = realms.get(context.innerWindowID);
    if (realm?.addonId !== context.extension.id || this.name !== "runtime.onMessage")
      return wrapResponse.call(this, fire, ...rest);
    const time = Date.now();
    let isClosed = false;
    const raw = (message, sender, sendResponse) => {
      const watched = (value) => {
        if (isClosed) report(realm, { type: "late-reply", time, ...placeIn(realm, fire.location) });
        sendResponse(value);
      };
      for (const loops of loopsIn(realm)) loops.hearEvent();
      return fire.raw(message, sender, Cu.exportFunction(watched, context.cloneScope));
    };
    const response = wrapResponse.call(this, { ...fire, raw }, ...rest);
    isClosed = response === undefined;
    return response;
  };
}
