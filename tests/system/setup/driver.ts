/** Runs the extension's set-up without an editor, and prints how it went as JSON. */

import { type Bundle, Environment } from "../../../extension/src/server/environment";

interface Request {
  storage: string;
  bundle: Bundle;
  python: string;
  variables: Record<string, string>;
}

async function setUp({ python, ...request }: Request) {
  const steps: string[] = [];
  const whileBusy = (work: (report: (step: string) => void) => Promise<void>) =>
    work((step) => steps.push(step));
  const environment = new Environment({ ...request, warn: console.error, whileBusy });
  const told = ({ message, cause }: Error) => (console.error(cause), message);
  try {
    const { isNew, failedUpgrade } = await environment.prepare(python);
    if (failedUpgrade) return { python: environment.python, failedUpgrade: told(failedUpgrade) };
    const noSearch = await environment.addSearchByMeaning().catch(told);
    return { python: environment.python, isNew, noSearch, steps };
  } catch (error) {
    return { failed: told(error as Error) };
  }
}

void setUp(JSON.parse(process.argv[2]!) as Request).then((outcome) => console.log(JSON.stringify(outcome)));
