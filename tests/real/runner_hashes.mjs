// Replays a scenario in a game's own, unchanged runner, and writes what a test compares with.
// Usage: node runner_hashes.mjs GAME SCENARIO OUTPUT

import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const [game, scenario, output] = process.argv.slice(2);
globalThis.navigator ??= { userAgent: 'node' }; // the client's half needs it, and Node 20 has none
const require = createRequire(resolve(game, 'package.json'));
const { runScenario } = await import(require.resolve('vimp-engine/devtools/ScenarioRunner.js'));
const report = await runScenario(JSON.parse(readFileSync(scenario, 'utf8')), {
  gamePath: game,
  captureFrames: true,
});
const failed = report.invariants.filter(each => each.status === 'fail').map(each => each.name);
writeFileSync(output, JSON.stringify({ hashes: report.shotHashes, failed }));
process.exit(0);
