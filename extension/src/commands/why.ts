/** The backstory of the selected code, as a page. */

import { showMarkdown } from "../ui/documents";
import type { Handler } from "./register";

export const why: Handler = async (server, { uri, range }) => {
  const found = await server.call("why", { uri, range, show: true });
  await showMarkdown(`Why ${found.path}`, found.page ?? "");
};
