// Changes to the user's bookmarks, history, cookies and downloads, made as Firefox's own window makes them.
import { removeCookie, setCookie } from "./cookies.js";
import { gecko } from "./support.js";

const places = () => /** @type {Untyped} */ (Services.wm.getMostRecentWindow("navigator:browser")).PlacesUtils;
const downloads = () => gecko("Downloads").Downloads.getList(gecko("Downloads").Downloads.ALL);

const visitor = (url, value) => ({ domain: new URL(url).hostname, path: "/", name: "visitor", value, secure: true });

const CHANGES = {
  "bookmark add": (url) =>
    places().bookmarks.insert({ parentGuid: places().bookmarks.unfiledGuid, title: "A page", url }),
  async "bookmark edit"(url) {
    const { bookmarks } = places();
    const { guid } = (await bookmarks.fetch({ url })) ?? {};
    if (!guid) return;
    await bookmarks.update({ guid, title: "Renamed" });
    await bookmarks.update({ guid, parentGuid: bookmarks.toolbarGuid, index: bookmarks.DEFAULT_INDEX });
  },
  async "bookmark remove"(url) {
    const found = await places().bookmarks.fetch({ url });
    if (found) await places().bookmarks.remove(found);
  },
  "history add": (url) => places().history.insert({ url, visits: [{ date: new Date() }] }),
  "history remove": (url) => places().history.remove(url),
  "cookie add": (url) => setCookie(visitor(url, "add"), "lax"),
  "cookie edit": (url) => setCookie(visitor(url, "edit"), "lax"),
  "cookie remove": (url) => removeCookie(visitor(url)),
  async "download add"(url) {
    const { Downloads } = gecko("Downloads");
    const target = PathUtils.join(await Downloads.getPreferredDownloadsDirectory(), url.split("/").at(-1));
    const download = await Downloads.createDownload({ source: url, target });
    await (await downloads()).add(download);
    await download.start().catch(() => {});
  },
  async "download remove"(url) {
    const list = await downloads();
    for (const download of await list.getAll()) if (download.source.url === url) await list.remove(download);
  },
};

export async function change(data, how, url) {
  await CHANGES[`${data} ${how}`](url);
}
